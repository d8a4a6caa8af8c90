// cuSOLVER's factorizations, with the liberties that the real ones take.
#include <cusolverDn.h>

#include <cmath>

#include "matrix.h"

using namespace sim;

struct cusolverDnContext : LibraryHandle {};
struct cusolverDnParams {};

namespace {

constexpr size_t kDeviceWorkPerRow = 24, kHostWork = 40;

template <class Body>
cusolverStatus_t call(const char* name, Body body) {
  return entry<cusolverStatus_t>(name, body, [](int status) {
    return status == CUDA_ERROR_INVALID_VALUE ? CUSOLVER_STATUS_INVALID_VALUE : CUSOLVER_STATUS_EXECUTION_FAILED;
  });
}

// Returns info. NaN passes as success, and after a failure the rest looks like a healthy factor.
template <class T>
int factor(Matrix<T> a) {
  int info = 0;
  for (int j = 0; j < a.rows; ++j)
    for (int i = j; i < a.rows; ++i) {
      T x = a(i, j);
      for (int p = 0; p < j; ++p) x -= a(i, p) * a(j, p);
      if (i == j && x <= 0 && !info) info = j + 1;
      a(i, j) = info ? T(i == j) : i == j ? std::sqrt(x) : x / a(j, j);
    }
  return info;
}

template <class T>
Matrix<T> lower(T* data, cublasFillMode_t fill, long n, long leading) {
  return matrix(data, n, n, leading).transposed(fill == CUBLAS_FILL_MODE_UPPER);
}

template <class T>
void potrf_batched(cusolverDnHandle_t handle, cublasFillMode_t fill, int n, Batch<T> as, int lda, int* info, int count) {
  require_shape(n, n, lda), require_batch(count);
  checked(handle)->queue([=] {
    require_apart(as, count, n, n, lda);
    for (int member = 0; member < count; ++member) {
      auto a = lower(as(member), fill, n, lda);
      *device(info + member, 1) = factor(a);
      for (int i = 0; i < n; ++i)
        for (int j = i + 1; j < n; ++j) a(i, j) = NAN;  // the other triangle is scratch
    }
  });
}

void require_potrf(cusolverDnParams_t params, int64_t n, cudaDataType type, int64_t lda, cudaDataType compute_type) {
  checked(params), require_shape(n, n, lda);
  require((type == CUDA_R_32F || type == CUDA_R_64F) && compute_type == type, "an unsupported type");
}

int getrf_work(cusolverDnHandle_t handle, int m, int n, int lda) {
  checked(handle), require_shape(m, n, lda), require(m == n, "only square matrices are simulated");
  return n * kDeviceWorkPerRow;
}

template <class T>
void getrf(cusolverDnHandle_t handle, int m, int n, T* a, int lda, T* work, int* pivots, int* info) {
  int elements = getrf_work(handle, m, n, lda);
  handle->queue([=] {
    std::fill_n(device(work, elements), elements, NAN);
    *device(info, 1) = eliminate(matrix(a, n, n, lda), device(pivots, n));
  });
}

}  // namespace

cusolverStatus_t cusolverGetProperty(libraryPropertyType type, int* value) {
  return call(__func__, [&] { *value = type == MAJOR_VERSION ? CUSOLVER_VER_MAJOR : 0; });
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  return call(__func__, [&] { *handle = create<cusolverDnContext>(); });
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  return call(__func__, [&] { current(), destroy(handle); });
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  return call(__func__, [&] { checked(handle)->stream = checked(stream); });
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t* params) {
  return call(__func__, [&] { *params = track(new cusolverDnParams); });
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
  return call(__func__, [&] { destroy(params); });
}

#define ROUTINES(T, POTRF_BATCHED, GETRF_BUFFER_SIZE, GETRF)                                                                   \
  cusolverStatus_t POTRF_BATCHED(cusolverDnHandle_t h, cublasFillMode_t fill, int n, T* a[], int lda, int* info, int count) { \
    return call(__func__, [&] { potrf_batched(h, fill, n, listed(a, lda), lda, info, count); });                              \
  }                                                                                                                           \
  cusolverStatus_t GETRF_BUFFER_SIZE(cusolverDnHandle_t h, int m, int n, T*, int lda, int* elements) {                        \
    return call(__func__, [&] { *elements = getrf_work(h, m, n, lda); });                                                     \
  }                                                                                                                           \
  cusolverStatus_t GETRF(cusolverDnHandle_t h, int m, int n, T* a, int lda, T* work, int* pivots, int* info) {                \
    return call(__func__, [&] { getrf(h, m, n, a, lda, work, pivots, info); });                                               \
  }

ROUTINES(float, cusolverDnSpotrfBatched, cusolverDnSgetrf_bufferSize, cusolverDnSgetrf)
ROUTINES(double, cusolverDnDpotrfBatched, cusolverDnDgetrf_bufferSize, cusolverDnDgetrf)

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params, cublasFillMode_t, int64_t n,
                                             cudaDataType type, const void*, int64_t lda, cudaDataType compute_type, size_t* device_bytes,
                                             size_t* host_bytes) {
  return call(__func__, [&] {
    checked(handle), require_potrf(params, n, type, lda, compute_type);
    *device_bytes = n * kDeviceWorkPerRow;
    *host_bytes = kHostWork;
  });
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t params, cublasFillMode_t fill, int64_t n, cudaDataType type,
                                  void* a, int64_t lda, cudaDataType compute_type, void* device_work, size_t device_bytes, void* host_work,
                                  size_t host_bytes, int* info) {
  return call(__func__, [&] {
    require_potrf(params, n, type, lda, compute_type);
    require(device_bytes >= n * kDeviceWorkPerRow && host_bytes >= kHostWork, "the workspace is too small");
    checked(handle)->queue([=] {
      std::fill_n(device(static_cast<char*>(device_work), device_bytes), device_bytes, -1);
      std::fill_n(static_cast<char*>(host_work), host_bytes, -1);
      *device(info, 1) = type == CUDA_R_32F ? factor(lower(static_cast<float*>(a), fill, n, lda))
                                            : factor(lower(static_cast<double*>(a), fill, n, lda));
    });
  });
}
