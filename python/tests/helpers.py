import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

DATA = Path(__file__).with_name("data")


def definite(rng, *shape):
    """Returns well-conditioned covariances; the last length is their order."""
    root = rng.standard_normal((*shape, shape[-1]))
    return root @ root.swapaxes(-1, -2) / shape[-1] + np.eye(shape[-1])


def script(source, **options):
    """Runs Python in a process of its own, and returns what it prints."""
    ran = subprocess.run([sys.executable, "-c", textwrap.dedent(source)], capture_output=True, text=True, timeout=120, check=False, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout
