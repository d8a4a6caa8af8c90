"""The C library: loading it, its errors and handles, and calls that Ctrl-C can end."""

import ctypes
import functools
import os
import re
import struct
import sys
import threading
from collections.abc import Callable, Iterable
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_size_t, c_uint8, c_uint64, c_void_p
from pathlib import Path
from typing import Any

_INTERFACE = 1
_FILE = {"win32": "schur.dll", "darwin": "libschur.dylib"}.get(sys.platform, "libschur.so")

# The functions of schur.h that return an error.
_ARGUMENTS: dict[str, list[Any]] = {
    "release": [c_uint64],
    "setenv": [c_char_p, c_char_p],
    "describe": [c_char_p, POINTER(c_void_p)],
    "run": [c_char_p, c_char_p, c_size_t, c_int64, c_uint64],
    "fit": [c_char_p, c_char_p, c_size_t, c_uint64, POINTER(c_void_p)],
    "token": [POINTER(c_uint64)],
    "cancel": [c_uint64],
    "save": [c_uint64, POINTER(c_size_t)],
    "load": [c_char_p, c_char_p, c_char_p, POINTER(c_uint64)],
    "allocate": [c_int32, c_size_t, POINTER(c_uint64), POINTER(c_uint64)],
    "download": [c_int32, c_char_p, c_char_p],
    "dlpack_tensor": [c_uint64, c_uint64, c_int32, c_uint8, c_uint8, c_int32, POINTER(c_int64)],  # or a tensor
}
_SOME_FAILED = 1
_EXCEPTIONS: dict[int, type[Exception]] = {2: ValueError, 3: MemoryError}

# The variables that the library reads. Go sees only the environment that the process began with.
_SETTINGS = re.compile(r"SCHUR_.*|CUDA_HOME|CONDA_PREFIX|VIRTUAL_ENV|LD_LIBRARY_PATH|XDG_CACHE_HOME|HOME|PATH")


class _Error(ctypes.Structure):
    _fields_ = (("code", c_int32), ("message", c_char_p))


@functools.cache
def library() -> ctypes.CDLL:
    """Loads the library at its first use, so that a process may still fork after importing this package."""
    c = ctypes.CDLL(str(Path(__file__).with_name(_FILE)))
    if (interface := c.schur_interface()) != _INTERFACE:
        raise ImportError(f"{_FILE} has version {interface} of the interface, and not {_INTERFACE}; install schur again")
    for name, arguments in _ARGUMENTS.items():
        function = getattr(c, "schur_" + name)
        function.argtypes, function.restype = arguments, c_void_p
    c.schur_free.argtypes, c.schur_free.restype = [c_void_p], None
    for name in filter(_SETTINGS.fullmatch, list(os.environ)):
        c.schur_free(c.schur_setenv(os.fsencode(name), os.fsencode(os.environ[name])))
    return c


def reworded(message: str) -> str:
    """Turns the command's flags into keywords: --full-cov into full_cov, and --neighbours 30 into neighbours=30."""

    def keyword(flag: re.Match[str]) -> str:
        name, value = flag[1].replace("-", "_"), flag[2]
        return name if value is None else f"{name}=[{value}]" if "," in value else f"{name}={value}"

    return re.sub(r"--([a-z][a-z-]*)(?: (\d+(?:,\d+)*))?", keyword, message)


def check(error: int | None) -> str | None:
    """Raises a function's error, unless that is only that some members failed. It then returns the message."""
    if error is None:
        return None
    fields = _Error.from_address(error)
    code, message = fields.code, reworded(fields.message.decode(errors="replace"))
    library().schur_free(error)
    if code == _SOME_FAILED:
        return message
    raise _EXCEPTIONS.get(code, RuntimeError)(message)


def ask(function: Callable[..., int | None], *arguments: object) -> bytes:
    """Calls a function whose last parameter receives a reply."""
    reply = c_void_p()
    check(function(*arguments, reply))
    try:
        return ctypes.string_at(reply)
    finally:
        library().schur_free(reply)


def saved(state: "Handle") -> bytes:
    """Returns a state as the bytes of a file."""
    file = (c_size_t * 2)()
    check(library().schur_save(state.value, file))
    try:
        return bytes((ctypes.c_char * file[1]).from_address(file[0]))
    finally:
        library().schur_free(file[0])


def loaded(name: str, dtype: str, file: bytes) -> "Handle":
    state, span = Handle(), (ctypes.cast(c_char_p(file), c_void_p).value or 0, len(file))
    check(library().schur_load(name.encode(), dtype.encode(), buffers([span]), state.value))
    return state


def buffers(spans: Iterable[tuple[int, int]]) -> bytes:
    """Returns an array of schur_buffer, given the address and the size of each."""
    return b"".join(struct.pack("PN", *span) for span in spans)


class Handle:
    """Something in the library, which is released with this object."""

    def __init__(self) -> None:
        self.value, self._library = c_uint64(), library()

    def __del__(self) -> None:
        self._library.schur_free(self._library.schur_release(self.value))  # which fails only for 0, and in a forked child


def interruptibly(work: Callable[[int], Any]) -> Any:
    """Returns work(token), and cancels the token if a signal's handler raises meanwhile.

    Python runs those handlers only in its main thread, and only between calls. So another thread does the work.
    """
    if threading.current_thread() is not threading.main_thread():
        return work(0)
    token, ended = Handle(), threading.Event()
    check(library().schur_token(token.value))
    outcome: list[Any] = []

    def help_out() -> None:
        try:
            outcome.extend((work(token.value.value), None))
        except BaseException as error:  # noqa: BLE001
            outcome.extend((None, error))
        finally:
            ended.set()

    try:
        threading.Thread(target=help_out, name="schur", daemon=True).start()
    except RuntimeError:  # no thread can be had, as while the interpreter exits
        return work(0)
    interruption = None
    while not ended.is_set():  # whatever happens, since the call writes to the caller's memory until then
        try:
            ended.wait(0.1)  # on Windows a wait is deaf to signals
        except BaseException as raised:  # noqa: BLE001
            interruption = interruption or raised
            check(library().schur_cancel(token.value))
    result, failure = outcome
    if (exception := interruption or failure) is not None:
        raise exception
    return result
