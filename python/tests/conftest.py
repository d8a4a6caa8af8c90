import os

# Each process that a test starts would otherwise begin a thread for each core, several times over.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
