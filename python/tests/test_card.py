import os
import subprocess
import sys
from pathlib import Path

import pytest

SIMULATOR = os.environ.get("SCHUR_TEST_SIMULATOR")


@pytest.mark.skipif(not SIMULATOR, reason="make cuda-sim builds the simulator")
def test_on_the_simulator():
    settings = {"SCHUR_CUDA_PATH": SIMULATOR, "XDG_CACHE_HOME": f"{SIMULATOR}/cache"}
    subprocess.run([sys.executable, Path(__file__).with_name("on_card.py"), "-v"], env={**os.environ, **settings}, check=True)
