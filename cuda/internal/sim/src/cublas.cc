// cuBLAS, plainly. There is no cublasSetMathMode, so code that turned on TF32 would not load.
#include <cublas_v2.h>

#include "matrix.h"

using namespace sim;

struct cublasContext : LibraryHandle {};

namespace {

template <class Body>
cublasStatus_t call(const char* name, Body body) {
  return entry<cublasStatus_t>(
      name, body, [](int status) { return status == CUDA_ERROR_INVALID_VALUE ? CUBLAS_STATUS_INVALID_VALUE : CUBLAS_STATUS_EXECUTION_FAILED; });
}

bool transposes(cublasOperation_t op) {
  require(op == CUBLAS_OP_N || op == CUBLAS_OP_T, "an unknown operation");
  return op == CUBLAS_OP_T;
}

template <class T>
void gemm(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k, T alpha, Batch<const T> as, int lda,
          Batch<const T> bs, int ldb, T beta, Batch<T> cs, int ldc, int count) {
  bool ta = transposes(op_a), tb = transposes(op_b);
  require_shape(ta ? k : m, ta ? m : k, lda), require_shape(tb ? n : k, tb ? k : n, ldb), require_shape(m, n, ldc), require_batch(count);
  checked(handle)->queue([=] {
    require_apart(cs, count, m, n, ldc);
    for (int member = 0; member < count; ++member) {
      auto a = matrix(as(member), ta ? k : m, ta ? m : k, lda).transposed(ta);
      auto b = matrix(bs(member), tb ? n : k, tb ? k : n, ldb).transposed(tb);
      auto c = matrix(cs(member), m, n, ldc);
      for (int j = 0; j < n; ++j)
        for (int i = 0; i < m; ++i) {
          T sum = 0;
          for (int p = 0; p < k; ++p) sum += a(i, p) * b(p, j);
          c(i, j) = alpha * sum + (beta == 0 ? 0 : beta * c(i, j));
        }
    }
  });
}

// Overwrites b with a⁻¹·alpha·b.
template <class T>
void substitute(Matrix<const T> a, bool upper, bool unit, T alpha, Matrix<T> b) {
  long n = a.rows;
  for (long j = 0; j < b.cols; ++j)
    for (long step = 0; step < n; ++step) {
      long i = upper ? n - 1 - step : step;
      T x = alpha * b(i, j);
      for (long p = upper ? i + 1 : 0; p < (upper ? n : i); ++p) x -= a(i, p) * b(p, j);
      b(i, j) = unit ? x : x / a(i, i);
    }
}

template <class T>
void trsm(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t op, cublasDiagType_t diagonal, int m, int n,
          T alpha, Batch<const T> as, int lda, Batch<T> bs, int ldb, int count) {
  bool right = side == CUBLAS_SIDE_RIGHT;
  bool flip = transposes(op) != right;  // X·op(A) = B is op(A)ᵀ·Xᵀ = Bᵀ
  int order = right ? n : m;
  require_shape(order, order, lda), require_shape(m, n, ldb), require_batch(count);
  checked(handle)->queue([=] {
    require_apart(bs, count, m, n, ldb);
    for (int member = 0; member < count; ++member)
      substitute(matrix(as(member), order, order, lda).transposed(flip), (fill == CUBLAS_FILL_MODE_UPPER) != flip,
                 diagonal == CUBLAS_DIAG_UNIT, alpha, matrix(bs(member), m, n, ldb).transposed(right));
  });
}

template <class T>
void getrf(cublasHandle_t handle, int n, Batch<T> as, int lda, int* pivots, int* info, int count) {
  require_shape(n, n, lda), require_batch(count);
  checked(handle)->queue([=] {
    require_apart(as, count, n, n, lda);
    for (int member = 0; member < count; ++member)
      *device(info + member, 1) = eliminate(matrix(as(member), n, n, lda), device(pivots + long(member) * n, n));
  });
}

}  // namespace

cublasStatus_t cublasGetProperty(libraryPropertyType type, int* value) {
  return call(__func__, [&] { *value = type == MAJOR_VERSION ? CUBLAS_VER_MAJOR : 0; });
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  return call(__func__, [&] { *handle = create<cublasContext>(); });
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  return call(__func__, [&] { current(), destroy(handle); });
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  return call(__func__, [&] { checked(handle)->stream = checked(stream); });
}

#define ROUTINES(T, GEMM_BATCHED, GEMM_STRIDED, TRSM, TRSM_BATCHED, GETRF_BATCHED)                                                           \
  cublasStatus_t GEMM_BATCHED(cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m, int n, int k, const T* alpha,              \
                              const T* const a[], int lda, const T* const b[], int ldb, const T* beta, T* const c[], int ldc, int count) {    \
    return call(__func__,                                                                                                                     \
                [&] { gemm(h, ta, tb, m, n, k, *alpha, listed(a, lda), lda, listed(b, ldb), ldb, *beta, listed(c, ldc), ldc, count); });      \
  }                                                                                                                                           \
  cublasStatus_t GEMM_STRIDED(cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m, int n, int k, const T* alpha, const T* a,  \
                              int lda, long long sa, const T* b, int ldb, long long sb, const T* beta, T* c, int ldc, long long sc,           \
                              int count) {                                                                                                    \
    return call(__func__,                                                                                                                     \
                [&] { gemm(h, ta, tb, m, n, k, *alpha, strided(a, sa), lda, strided(b, sb), ldb, *beta, strided(c, sc), ldc, count); });      \
  }                                                                                                                                           \
  cublasStatus_t TRSM(cublasHandle_t h, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t op, cublasDiagType_t diagonal, int m, \
                      int n, const T* alpha, const T* a, int lda, T* b, int ldb) {                                                            \
    return call(__func__, [&] { trsm(h, side, fill, op, diagonal, m, n, *alpha, strided(a, 1), lda, strided(b, 1), ldb, 1); });               \
  }                                                                                                                                           \
  cublasStatus_t TRSM_BATCHED(cublasHandle_t h, cublasSideMode_t side, cublasFillMode_t fill, cublasOperation_t op,                           \
                              cublasDiagType_t diagonal, int m, int n, const T* alpha, const T* const a[], int lda, T* const b[], int ldb,    \
                              int count) {                                                                                                    \
    return call(__func__, [&] { trsm(h, side, fill, op, diagonal, m, n, *alpha, listed(a, lda), lda, listed(b, ldb), ldb, count); });         \
  }                                                                                                                                           \
  cublasStatus_t GETRF_BATCHED(cublasHandle_t h, int n, T* const a[], int lda, int* pivots, int* info, int count) {                           \
    return call(__func__, [&] { getrf(h, n, listed(a, lda), lda, pivots, info, count); });                                                    \
  }

ROUTINES(float, cublasSgemmBatched, cublasSgemmStridedBatched, cublasStrsm, cublasStrsmBatched, cublasSgetrfBatched)
ROUTINES(double, cublasDgemmBatched, cublasDgemmStridedBatched, cublasDtrsm, cublasDtrsmBatched, cublasDgetrfBatched)
