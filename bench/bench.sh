#!/usr/bin/env bash
# Benchmarks this machine's GPU, from the GPU bundle. The peers need a Python (PYTHON, or python3) with NumPy and
# CUDA builds of PyTorch, JAX or GPyTorch; those that it lacks are skipped.
#
#     ./bench.sh [FOLDER]      (default: bench)
set -u
out=$(realpath -m "${1:-bench}")
cd "$(dirname "$0")" || exit
status=0

./schur bench --backend cuda --batch full --m 16 --report "$out/paths" || status=1
./schur bench throughput --backend cuda --report "$out/throughput" solve complement woodbury update gp || status=1
for precision in float64 float32; do
    ./schur bench peers --backend cuda --precision "$precision" --peers torch,jax,gpytorch \
        --python "${PYTHON:-python3}" --worker worker.py --report "$out/peers-$precision" || status=1
done
exit "$status"
