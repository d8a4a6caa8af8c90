"""Batched linear algebra and Gaussian posteriors.

    r = schur.solve(a, y)       # r.x, r.logdet, r.status

Each operation is a function. Axes before those that an operand declares make a batch, and broadcast as in NumPy.
Operands are NumPy arrays or whatever converts to them, Dask arrays, or CUDA arrays that speak DLPack.
schur.torch and schur.jax have the operations that have gradients.

All operations take these keywords:

out
    Arrays to write results into: the results of an earlier call, or a mapping from some of their names.
errors
    With "raise", a member that fails raises BatchError. With "status" the results are returned, and its are NaN.
check
    Whether to check symmetry, zeros above a factor's diagonal, and covariances. Otherwise only lower triangles are read.
dtype
    float64 or float32. By default it is float32 only if all the floating-point arrays are.
backend, threads
    As for configure, for this call.
"""

from ._card import CardArray as CardArray
from ._fit import Fit as Fit
from ._fit import fit as fit
from ._operations import *
from ._plan import configure as configure
from ._results import BatchError as BatchError
from ._results import Results as Results
from ._results import State as State
from ._results import Status as Status

__version__ = "0.1.0"
