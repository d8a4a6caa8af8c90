// The simulator's shared state. One library stands in for the driver, cuBLAS, cuSOLVER and NVRTC; it is compiled
// against NVIDIA's headers, so each entry point has NVIDIA's signature and versioned name.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <set>
#include <string>

struct CUctx_st {
  int holds = 0;
  CUresult sticky = CUDA_SUCCESS;
};

// Work waits in its stream until the host synchronises with that very stream.
struct CUstream_st {
  CUcontext context;
  std::deque<std::function<void()>> queue;
};

namespace sim {

constexpr int kCards = 2;
constexpr int kArch = 90;
constexpr int kMaxThreads = 1024;
constexpr int kDefaultShared = 48 << 10;
constexpr int kMaxShared = 227 << 10;

// Failure ends a call with a status: a CUresult, or a library's own.
struct Failure {
  int status;
  bool translated = false;  // already in the numbering of the library called
};

// Reports a breach of the API's rules, which real hardware might have let pass, and fails with the status.
[[noreturn]] void violate(CUresult status, const std::string& why);

inline void require(bool holds, const char* rule) {
  if (!holds) violate(CUDA_ERROR_INVALID_VALUE, rule);
}

// Counts a call. If a test has asked for that, it ends the call, with a failure or with success.
void note(const char* name);

extern std::mutex lock;

// Runs the body of an entry point. A library passes the function that renumbers a CUresult as its own status.
template <class Status, class Body>
Status entry(const char* name, Body body, Status (*translate)(int) = [](int s) { return Status(s); }) {
  std::lock_guard<std::mutex> held(lock);
  try {
    note(name);
    body();
    return Status(0);
  } catch (const Failure& failure) {
    return failure.translated ? Status(failure.status) : translate(failure.status);
  }
}

// The context of the calling thread, which must have one. `healthy` also fails with the context's sticky error.
CUcontext current();
CUcontext healthy();

void enqueue(CUstream stream, std::function<void()> work);

// Every live handle and allocation, so that stale ones are refused and leaks are counted.
extern std::set<const void*> live;

template <class T>
T* track(T* object) {
  live.insert(object);
  return object;
}

template <class T>
T* checked(T* object) {
  if (!live.count(object)) violate(CUDA_ERROR_INVALID_HANDLE, "a null, stale or unknown handle");
  return object;
}

template <class T>
void destroy(T* object) {
  live.erase(checked(object));
  delete object;
}

// Device memory is a range of host addresses, protected except while a DeviceAccess exists.
struct DeviceAccess {
  explicit DeviceAccess(CUcontext context);
  ~DeviceAccess();
};

constexpr size_t kArenaBytes = size_t(64) << 30;
extern char* const arena;
extern size_t capacity;  // of each card

// Reserves zeroed address space, which takes memory only where it is touched.
void* reserve(size_t bytes, int protection);

// Takes memory of the current card for a library's own use, until the object ends.
struct Footprint {
  explicit Footprint(size_t bytes);
  ~Footprint();
  const char* const start;
};

// Whether the range lies inside one allocation of the card that is running.
bool on_device(const void* start, size_t bytes);

// The same as a demand, with alignment, for `count` values.
template <class T>
T* device(T* start, size_t count) {
  if (!on_device(start, count * sizeof(T))) violate(CUDA_ERROR_ILLEGAL_ADDRESS, "an access outside device memory");
  if (uintptr_t(start) % sizeof(T)) violate(CUDA_ERROR_MISALIGNED_ADDRESS, "a misaligned access");
  return start;
}

// A compiled module is this header, then a shared object.
struct Image {
  char magic[8] = {'s', 'c', 'h', 'u', 'r', 's', 'i', 'm'};
  int arch;
  size_t bytes;
};

// What a module says about each of its kernels. device.h declares the same.
struct Kernel {
  void (*call)(const long long* args);
  int arity;
  int max_threads;
};

void run_grid(const Kernel& kernel, unsigned blocks, unsigned threads, unsigned shared_bytes, const long long* args);

}  // namespace sim
