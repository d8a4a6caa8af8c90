// What the simulated cuBLAS and cuSOLVER have in common: handles, and column-major operands on the device.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "sim.h"

namespace sim {

struct LibraryHandle {
  CUcontext context = healthy();
  CUstream stream = nullptr;
  Footprint footprint{1 << 10};

  void queue(std::function<void()> work) const {
    require(context == current(), "the handle belongs to another context");
    enqueue(stream, std::move(work));
  }
};

// On a full card, the real libraries say only that they are not initialised, which is status 1 in both.
template <class Handle>
Handle* create() try {
  return track(new Handle);
} catch (const Failure& failure) {
  throw failure.status == CUDA_ERROR_OUT_OF_MEMORY ? Failure{1, true} : failure;
}

template <class T>
struct Matrix {
  T* data;
  long rows, cols, row_step, col_step;

  T& operator()(long i, long j) const { return data[i * row_step + j * col_step]; }
  Matrix transposed(bool yes = true) const { return yes ? Matrix{data, cols, rows, col_step, row_step} : *this; }
};

// A column-major matrix, all of which must lie in device memory.
template <class T>
Matrix<T> matrix(T* data, long rows, long cols, long leading) {
  return {device(data, (cols - 1) * leading + rows), rows, cols, 1, leading};
}

inline void require_shape(long rows, long cols, long leading) {
  require(rows > 0 && cols > 0, "an empty matrix, which some versions mishandle");
  require(leading >= rows, "the leading dimension is too small");
}

inline void require_batch(int count) { require(count > 0 && count <= 65535, "a batch of 0 or above 65535, which some versions mishandle"); }

// Where the matrices of a batch start. It is asked when the work runs, which is when a card reads an array of pointers.
template <class T>
using Batch = std::function<T*(int)>;

// A library cannot see the pointers when it picks a kernel, so they must be as aligned as the leading dimension suggests.
template <class T>
Batch<T> listed(T* const* pointers, long leading) {
  const size_t promised = std::gcd(leading * sizeof(T), size_t(16));
  return [=](int i) {
    T* start = *device(pointers + i, 1);
    if (uintptr_t(start) % promised) violate(CUDA_ERROR_MISALIGNED_ADDRESS, "a matrix is less aligned than its leading dimension");
    return start;
  };
}

template <class T>
Batch<T> strided(T* first, long long stride) {
  require(stride > 0, "a stride must be positive");
  return [=](int i) { return first + i * stride; };
}

// The matrices that a batched routine writes must not share an element.
template <class T>
void require_apart(const Batch<T>& batch, int count, long rows, long cols, long leading) {
  std::vector<T*> columns;
  for (int i = 0; i < count; ++i)
    for (long j = 0; j < cols; ++j) columns.push_back(batch(i) + j * leading);
  std::sort(columns.begin(), columns.end());
  for (size_t j = 1; j < columns.size(); ++j) require(columns[j] - columns[j - 1] >= rows, "the results overlap");
}

// LU with partial pivoting. Returns LAPACK's info: the first zero pivot, counted from 1.
template <class T>
int eliminate(Matrix<T> a, int* pivots) {
  int n = a.rows, info = 0;
  for (int j = 0; j < n; ++j) {
    int pivot = j;
    for (int i = j + 1; i < n; ++i)
      if (std::abs(a(i, j)) > std::abs(a(pivot, j))) pivot = i;
    pivots[j] = pivot + 1;
    for (int c = 0; c < n; ++c) std::swap(a(j, c), a(pivot, c));
    if (a(j, j) == 0 && !info) info = j + 1;
    for (int i = j + 1; i < n; ++i) {
      a(i, j) /= a(j, j);  // nothing is promised after a zero pivot
      for (int c = j + 1; c < n; ++c) a(i, c) -= a(i, j) * a(j, c);
    }
  }
  return info;
}

}  // namespace sim
