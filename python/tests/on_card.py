"""CUDA arrays by DLPack, on a card or on the simulator. It needs only NumPy, so that the GPU bundle can run it."""

import ctypes
import gc
import importlib.util
import os
import pickle
import unittest
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_uint8, c_uint16, c_uint64, c_void_p, py_object

import numpy as np
from numpy.testing import assert_allclose

import schur

FOLDER = os.environ.get("SCHUR_CUDA_PATH", "")
driver = ctypes.CDLL(os.path.join(FOLDER, "libcuda.so.1") if os.path.exists(os.path.join(FOLDER, "libcuda.so.1")) else "libcuda.so.1")
SIMULATED = hasattr(driver, "schurSimCalls")
new_capsule = ctypes.PYFUNCTYPE(py_object, c_void_p, c_char_p, c_void_p)(("PyCapsule_New", ctypes.pythonapi))
open_capsule = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
rename_capsule = ctypes.PYFUNCTYPE(c_int, py_object, c_char_p)(("PyCapsule_SetName", ctypes.pythonapi))


def cu(name, *arguments):
    code = getattr(driver, name)(*arguments)
    assert code == 0, f"{name} returned {code}"


def setUpModule():
    context = c_void_p()
    cu("cuInit", 0)
    cu("cuDevicePrimaryCtxRetain", byref(context), 0)
    cu("cuCtxPushCurrent_v2", context)


def tearDownModule():
    assert not SIMULATED or driver.schurSimViolations() == 0


class Managed(ctypes.Structure):
    _fields_ = (
        *[("data", c_uint64), ("device_type", c_int), ("device_id", c_int), ("ndim", c_int)],
        *[("code", c_uint8), ("bits", c_uint8), ("lanes", c_uint16), ("shape", POINTER(c_int64)), ("strides", POINTER(c_int64))],
        *[("byte_offset", c_uint64), ("manager", c_void_p), ("deleter", ctypes.CFUNCTYPE(None, c_void_p))],
    )


class Foreign:
    """Another library's array, which starts some way into its allocation."""

    def __init__(self, host, strides=None):
        self.host, base = np.ascontiguousarray(host), c_uint64()
        cu("cuMemAlloc_v2", byref(base), c_size_t(self.host.nbytes + 8))
        cu("cuMemcpyHtoD_v2", c_uint64(base.value + 8), c_void_p(self.host.ctypes.data), c_size_t(self.host.nbytes))
        lengths = c_int64 * host.ndim
        self.tensor = Managed(base.value, 2, 0, host.ndim, 2, 8 * host.itemsize, 1, lengths(*host.shape), strides and lengths(*strides), 8)

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream=None):
        assert stream == 1
        return new_capsule(ctypes.addressof(self.tensor), b"dltensor", None)


def read(tensor):
    host = np.empty(tensor.shape[: tensor.ndim], f"{'iuf'[tensor.code]}{tensor.bits // 8}")
    assert not tensor.strides or [host.itemsize * stride for stride in tensor.strides[: tensor.ndim]] == list(host.strides)
    cu("cuMemcpyDtoH_v2", c_void_p(host.ctypes.data), c_uint64(tensor.data + tensor.byte_offset), c_size_t(host.nbytes))
    return host


rng = np.random.default_rng(3)
A, Y = np.eye(3) * 4 + np.ones((2, 20, 3, 3)) * rng.random((2, 20, 1, 1)), rng.standard_normal((2, 20, 3))
X = np.linalg.solve(A, Y[..., None])[..., 0]


class OnCard(unittest.TestCase):
    def test_results_are_written_where_they_lie(self):
        a, y, x = Foreign(A), Foreign(Y), Foreign(0 * Y)
        r = schur.solve(a, y, out={"x": x})
        self.assertIs(r.x, x)
        assert_allclose(read(x.tensor), X)
        assert_allclose(np.asarray(r.logdet), np.linalg.slogdet(A)[1])
        schur.solve(a, y, out={"x": y})
        assert_allclose(read(y.tensor), X)

    @unittest.skipUnless(SIMULATED, "only the simulator counts calls")
    def test_nothing_is_copied(self):
        def copies():
            return [driver.schurSimCalls(name) for name in (b"cuMemcpyHtoDAsync_v2", b"cuMemcpyDtoHAsync_v2", b"cuMemcpyDtoDAsync_v2")]

        a, y = Foreign(A), Foreign(Y)
        start = copies()
        schur.solve(A, Y, backend="cuda")
        before = copies()
        schur.solve(a, y)
        up, down, across = np.subtract(copies(), before)
        self.assertGreater(before[0], start[0])
        self.assertEqual((up, across), (0, 0))
        self.assertLessEqual(down, 1)  # which says how many members failed

    def test_a_consumer_keeps_a_result_alive(self):
        a, y = Foreign(A), Foreign(Y)
        capsule = schur.solve(a, y).x.__dlpack__(stream=1, max_version=(1, 0))
        address = open_capsule(capsule, b"dltensor")
        rename_capsule(capsule, b"used_dltensor")
        tensor = Managed.from_address(address)
        del capsule
        gc.collect()
        others = [schur.solve(a, np.ones(3)).x for _ in range(3)]
        self.assertEqual((tensor.device_type, tensor.device_id), (2, 0))
        assert_allclose(read(tensor), X)
        memory = tensor.data
        tensor.deleter(address)
        others.append(schur.solve(a, y).x)
        self.assertEqual(others[-1].address, memory)

    def test_a_consumer_may_refuse_a_result(self):
        x = schur.solve(Foreign(A), Y).x
        memory = x.address
        self.assertRaisesRegex((RuntimeError, BufferError), "device", np.from_dlpack, x)
        del x
        self.assertEqual(schur.solve(Foreign(A), Y).x.address, memory)

    def test_results_are_operands_and_members_fail(self):
        a = A.astype(np.float32)
        a[1, 2] *= -1
        factor = schur.cholesky(Foreign(a), errors="status")
        r = factor.solve(Y.astype(np.float32), errors="status")
        good = r.status == 0
        self.assertEqual(np.argwhere(~good).tolist(), [[1, 2]])
        assert_allclose(np.asarray(r.x)[good], X[good], atol=1e-5)

    def test_a_process_stays_on_the_card(self):
        x, y = rng.random((4, 5, 1)), rng.standard_normal((4, 5))
        y[0, 1] = np.nan
        fit, want = schur.gp_fit(Foreign(x), Foreign(y), 0.5, 1.0, 0.1), schur.gp(x, y, [[0.3]], 0.5, 1.0, 0.1)
        mean = fit.predict([[0.3]]).mean
        self.assertIsInstance(mean, schur.CardArray)
        assert_allclose(np.asarray(mean), want.mean)
        self.assertEqual(np.asarray(fit.observed).tolist(), [4, 5, 5, 5])
        assert_allclose(pickle.loads(pickle.dumps(fit)).predict([[0.3]]).mean, want.mean)

    def test_what_would_need_a_copy_is_refused(self):
        self.assertRaisesRegex(ValueError, "not in C order", schur.cholesky, Foreign(A[0, 0], strides=(1, 3)))
        self.assertRaisesRegex(ValueError, "is not converted; wanted float64", schur.solve, Foreign(A.astype(np.float32)), Y)
        self.assertRaisesRegex(ValueError, "is not converted", schur.solve, Foreign(A[0]), Y)
        self.assertRaisesRegex(ValueError, "should be on card 0", schur.solve, Foreign(A), Y, out={"x": Y.copy()})
        self.assertRaisesRegex(ValueError, "operands are on card 0", schur.solve, Foreign(A), Y, backend="cpu")
        self.assertRaisesRegex(ValueError, "not symmetric", schur.cholesky, Foreign(np.tril(A)), check=True)

    @unittest.skipUnless(SIMULATED, "a card may have another allocation there")
    def test_a_tensor_longer_than_its_memory_is_refused(self):
        a = Foreign(A[0])
        a.tensor.shape[0] += 1
        self.assertRaisesRegex(ValueError, "are not all memory of card 0", schur.cholesky, a)

    def library(self, name):
        if SIMULATED or not importlib.util.find_spec(name):
            self.skipTest(f"this needs a real card, and {name}")
        return importlib.import_module(name)

    def test_torch(self):
        torch, ours = self.library("torch"), self.library("schur.torch")
        a, y = (torch.tensor(array, device="cuda", requires_grad=True) for array in (A[0, :2], Y[:, :2]))
        self.assertTrue(ours.solve(a, y).x.is_cuda)
        self.assertTrue(torch.autograd.gradcheck(lambda a, y: ours.solve(a, y).x, (a, y)))

    def test_cupy(self):
        cupy = self.library("cupy")
        with cupy.cuda.Stream(non_blocking=True):
            assert_allclose(cupy.from_dlpack(schur.solve(cupy.asarray(A / 2) * 2, cupy.asarray(Y)).x).get(), X)


if __name__ == "__main__":
    unittest.main()
