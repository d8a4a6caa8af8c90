"""Living in another program's process. Most of these tests take one of their own."""

import os
import subprocess
from pathlib import Path

from helpers import script

import schur

# A call that would take minutes.
LONG = "x = np.random.default_rng(0).random((2000, 1)); long = lambda: schur.gp_gradient(x, x[:, 0], np.full((3000, 1), 0.1), 1.0, 0.1)"


def test_ctrl_c_ends_a_call_while_other_threads_run():
    # The signal comes from a Python thread, which can send it only if the call has released the GIL.
    printed = script(f"""
        import os, signal, threading, numpy as np, schur
        {LONG}
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            long()
        except KeyboardInterrupt:
            print("interrupted", schur.solve([[2]], [4]).x.round(9))
    """)
    assert printed == "interrupted [2.]\n"


def test_a_forked_child_works_before_the_first_call_and_gets_an_error_after():
    printed = script("""
        import os, sys, schur
        def child():
            sys.stdout.flush()
            if os.fork() == 0:
                try:
                    print(schur.solve([[2]], [4]).x.round(9))
                except RuntimeError as error:
                    print(error)
                sys.exit()
            assert os.wait()[1] == 0
        child()
        kept = schur.woodbury_factor(1.0, [[1.0]])
        schur.solve([[2]], [4])
        child()
    """)
    before, after = printed.splitlines()
    assert before == "[2.]"
    assert "spawn or forkserver" in after


def test_settings_come_from_the_environment_as_python_has_it():
    printed = script("""
        import json, os, schur
        from schur._plan import place
        os.environ.update(SCHUR_CPU="abacus", OMP_NUM_THREADS="1", SCHUR_BACKEND="gonum")
        print(json.dumps(place(None, None)), schur.solve([[2]], [4]).x.round(9))
        schur.configure(backend="cpu")
        try:
            schur.solve([[2]], [4])
        except RuntimeError as error:
            print(error)
    """)
    assert '{"backend": "gonum", "threads": 1} [2.]' in printed
    assert 'SCHUR_CPU is "abacus"' in printed


def test_a_problem_too_large_for_memory_is_an_error():
    printed = script("""
        import numpy as np, schur
        x = np.zeros((2_000_000, 1))
        try:
            schur.gp_gradient(x, x[:, 0], 1.0, 1.0, 1.0)
        except MemoryError as error:
            print(error, schur.solve([[2]], [4]).x.round(9))
    """)
    assert "too large for memory" in printed
    assert printed.endswith("[2.]\n")


def test_numpy_is_all_that_it_imports():
    script("""
        import sys, schur
        schur.fit({"x": [1, 2, 3, 4], "y": [1, 2, 2, 1]}, "x", "y")
        assert not {"torch", "jax", "dask", "pandas", "scipy"} & set(sys.modules)
    """)


def test_a_c_program_uses_the_header(tmp_path):
    folder, program = Path(schur.__file__).parent, tmp_path / "client"
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{folder}", f"-L{folder}", f"-Wl,-rpath,{folder}"]
    subprocess.run([os.environ.get("CC", "cc"), *flags, Path(__file__).with_name("client.c"), "-lschur", "-o", program], check=True)
    subprocess.run([program], check=True)
