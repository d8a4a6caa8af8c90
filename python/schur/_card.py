"""Arrays on a CUDA card, which come and go by DLPack without a copy."""

import ctypes
import functools
import math
from collections.abc import Callable
from ctypes import POINTER, c_char, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p, py_object
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ._library import Handle, buffers, check, library

_CUDA, _CUDA_MANAGED = 2, 13  # of DLDeviceType
_KINDS = "iuf"  # by DLDataTypeCode
_DEFAULT_STREAM = 1  # the legacy one, for which the library's streams wait

_new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_void_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
_capsule_pointer = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class _Tensor(ctypes.Structure):
    """DLTensor."""

    _fields_ = (
        ("data", c_uint64),
        ("device_type", c_int32),
        ("card", c_int32),
        ("rank", c_int32),
        ("type_code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


def holds(value: Any) -> bool:
    """Reports whether the value is an array on a card."""
    return hasattr(value, "__dlpack_device__") and value.__dlpack_device__()[0] in (_CUDA, _CUDA_MANAGED)


class Loan:
    """Another library's array, for the length of a call. The capsule is never taken over, so its own destructor returns it."""

    def __init__(self, name: str, array: Any) -> None:
        self._capsule = array.__dlpack__(stream=_DEFAULT_STREAM)
        tensor = _Tensor.from_address(_capsule_pointer(self._capsule, b"dltensor"))
        if tensor.type_code >= len(_KINDS) or tensor.lanes != 1 or tensor.bits < 8:
            raise TypeError(f"{name} has DLPack's type {tensor.type_code} of {tensor.bits} bits; wanted float64 or float32")
        self.shape: tuple[int, ...] = tuple(tensor.shape[: tensor.rank])
        self.dtype = np.dtype(f"{_KINDS[tensor.type_code]}{tensor.bits // 8}")
        self.card: int = tensor.card
        self.address: int = tensor.data + tensor.byte_offset
        self.nbytes = math.prod(self.shape) * self.dtype.itemsize
        if tensor.strides and self.nbytes:
            for axis, length in enumerate(self.shape):
                if length > 1 and tensor.strides[axis] != math.prod(self.shape[axis + 1 :]):
                    raise ValueError(f"{name} is on a card, and not in C order; make it contiguous first")


@functools.cache
def _capsule_maker() -> Callable[[int], object]:
    loaded = library()
    for variable, function in ("schur_capsule_is_valid", "PyCapsule_IsValid"), ("schur_capsule_pointer", "PyCapsule_GetPointer"):
        c_void_p.in_dll(loaded, variable).value = ctypes.cast(ctypes.pythonapi[function], c_void_p).value
    name = ctypes.addressof(c_char.in_dll(loaded, "schur_capsule_name"))
    return lambda tensor: _new_capsule(tensor, name, ctypes.cast(loaded.schur_capsule_destructor, c_void_p))


class CardArray:
    """A result on a CUDA card. Use it as an operand, hand it to any library's from_dlpack, or copy it with numpy.asarray."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, card: int) -> None:
        self.shape, self.dtype, self.card = shape, np.dtype(dtype), card
        self.nbytes = math.prod(shape) * self.dtype.itemsize
        self._memory, address = Handle(), c_uint64()
        check(library().schur_allocate(card, self.nbytes, self._memory.value, address))
        self.address = address.value

    def __repr__(self) -> str:
        return f"CardArray(shape={self.shape}, dtype={self.dtype}, card={self.card})"

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CUDA, self.card

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: tuple[int, int] | None = None, copy: bool | None = None
    ) -> object:
        """Lends the memory. No stream has to wait, since a call returns only when its results are written."""
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a CardArray is lent only where it lies; numpy.asarray copies it to the host")
        shape = (c_int64 * len(self.shape))(*self.shape)
        code, bits = _KINDS.index(self.dtype.kind), 8 * self.dtype.itemsize
        tensor = library().schur_dlpack_tensor(self._memory.value, self.address, self.card, code, bits, len(shape), shape)
        if tensor is None:
            raise BufferError("the memory cannot be lent: there is none left on the host, or this process was forked")
        return _capsule_maker()(tensor)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a CardArray reaches the host only as a copy")
        host = np.empty(self.shape, self.dtype)
        check(library().schur_download(self.card, buffers([(host.ctypes.data, host.nbytes)]), buffers([(self.address, self.nbytes)])))
        return np.asarray(host, dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles it as an array on the host, like a State."""
        return np.asarray, (np.asarray(self),)
