"""Writes numpy.npz, the arrays in which the tests check the reader against NumPy itself."""

import numpy as np

counting = np.arange(24).reshape(2, 3, 4)
arrays = {}
for order, label in (("<", "little"), (">", "big")):
    for kind in ("f2", "f4", "f8", "i1", "i2", "i4", "i8"):
        arrays[f"signed-{label}-{kind}"] = (counting - 12).astype(order + kind)
    for kind in ("u1", "u2", "u4", "u8"):
        arrays[f"unsigned-{label}-{kind}"] = (counting + 200).astype(order + kind)
arrays["signed-fortran"] = np.asfortranarray(counting - 12.0)
arrays["bool"] = np.array([True, False])
arrays["half"] = np.array([2.0**-24, 65504, -np.inf, 0.333251953125], "f2")
arrays["scalar"] = np.array(2.5)
arrays["empty"] = np.zeros((0, 3))
np.savez_compressed("numpy.npz", allow_pickle=False, **arrays)
