// Device memory, page-locked host memory, and copies between them.
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>

#include "sim.h"

namespace sim {

void* reserve(size_t bytes, int protection) {
  void* start = mmap(nullptr, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) std::abort();
  return start;
}

char* const arena = static_cast<char*>(reserve(kArenaBytes, PROT_NONE));
size_t capacity = size_t(1) << 30;

namespace {

constexpr size_t kAlignment = 256;
constexpr int kPoison = 0xFF;               // NaN in both precisions, and -1 as an integer
constexpr size_t kPoisonLimit = 64 << 20;  // beyond this an allocation stays untouched, so that it may be huge

struct Block {
  size_t bytes;
  CUcontext context;
};

using Blocks = std::map<const char*, Block>;
Blocks device_blocks, pinned_blocks;
CUcontext running;

const Blocks::value_type* holder(const Blocks& blocks, const void* address, size_t bytes) {
  auto start = static_cast<const char*>(address);
  auto block = blocks.upper_bound(start);
  if (block == blocks.begin()) return nullptr;
  --block;
  return start + bytes <= block->first + block->second.bytes ? &*block : nullptr;
}

// The next address after a block that may be allocated: a gap lies between.
const char* after(const Blocks::value_type& block) {
  return block.first + (block.second.bytes / kAlignment + 2) * kAlignment;
}

void protect(int protection) {
  if (!device_blocks.empty()) mprotect(arena, after(*device_blocks.rbegin()) - arena, protection);
}

char* allocate(size_t bytes, CUcontext context) {
  size_t used = 0;
  for (auto& [start, block] : device_blocks) used += block.context == context ? block.bytes : 0;
  if (bytes > capacity || used > capacity - bytes) throw Failure{CUDA_ERROR_OUT_OF_MEMORY};
  const char* start = arena + kAlignment;
  for (auto& block : device_blocks) {
    if (start + bytes + kAlignment <= block.first) break;
    start = after(block);
  }
  device_blocks[start] = {bytes, context};
  return const_cast<char*>(start);
}

// A queued copy reads and writes the host long after its call, so Go memory will not do.
template <class T>
T* pinned(T* start, size_t bytes) {
  require(holder(pinned_blocks, start, bytes), "host memory in a queued copy is not page-locked");
  return start;
}

char* bytes_at(CUdeviceptr start, size_t bytes) { return device(reinterpret_cast<char*>(start), bytes); }

}  // namespace

Footprint::Footprint(size_t bytes) : start(allocate(bytes, healthy())) {}
Footprint::~Footprint() { device_blocks.erase(start); }

DeviceAccess::DeviceAccess(CUcontext context) {
  running = context;
  protect(PROT_READ | PROT_WRITE);
}

DeviceAccess::~DeviceAccess() { protect(PROT_NONE); }

bool on_device(const void* start, size_t bytes) {
  auto block = holder(device_blocks, start, bytes);
  return block && block->second.context == running;
}

}  // namespace sim

using namespace sim;

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return entry<CUresult>(__func__, [&] {
    require(bytes > 0, "an allocation of 0 bytes");
    char* start = track(allocate(bytes, healthy()));
    DeviceAccess access(current());
    std::memset(start, kPoison, std::min(bytes, kPoisonLimit));
    *address = CUdeviceptr(start);
  });
}

// Frees at once, so that queued work which still uses the memory faults.
CUresult cuMemFree(CUdeviceptr address) {
  return entry<CUresult>(__func__, [&] {
    auto block = device_blocks.find(reinterpret_cast<char*>(address));
    require(block != device_blocks.end() && block->second.context == current(), "not an allocation of this context");
    live.erase(block->first);
    device_blocks.erase(block);
  });
}

CUresult cuMemHostAlloc(void** address, size_t bytes, unsigned flags) {
  return entry<CUresult>(__func__, [&] {
    require(bytes > 0 && flags == 0, "an allocation of 0 bytes, or flags that are not simulated");
    CUcontext context = healthy();
    *address = track(reserve(bytes, PROT_READ | PROT_WRITE));
    pinned_blocks[static_cast<char*>(*address)] = {bytes, context};
  });
}

CUresult cuMemFreeHost(void* address) {
  return entry<CUresult>(__func__, [&] {
    auto block = pinned_blocks.find(static_cast<char*>(address));
    require(block != pinned_blocks.end() && block->second.context == current(), "not an allocation of this context");
    munmap(address, block->second.bytes);
    live.erase(address);
    pinned_blocks.erase(block);
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void* src, size_t bytes, CUstream stream) {
  return entry<CUresult>(__func__, [&] { enqueue(stream, [=] { std::memcpy(bytes_at(dst, bytes), pinned(src, bytes), bytes); }); });
}

CUresult cuMemcpyDtoHAsync(void* dst, CUdeviceptr src, size_t bytes, CUstream stream) {
  return entry<CUresult>(__func__, [&] { enqueue(stream, [=] { std::memcpy(pinned(dst, bytes), bytes_at(src, bytes), bytes); }); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
  return entry<CUresult>(__func__, [&] {
    require(dst + bytes <= src || src + bytes <= dst, "the ranges overlap");
    enqueue(stream, [=] { std::memcpy(bytes_at(dst, bytes), bytes_at(src, bytes), bytes); });
  });
}

CUresult cuMemsetD8Async(CUdeviceptr dst, unsigned char value, size_t bytes, CUstream stream) {
  return entry<CUresult>(__func__, [&] { enqueue(stream, [=] { std::memset(bytes_at(dst, bytes), value, bytes); }); });
}

CUresult cuMemGetAddressRange(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return entry<CUresult>(__func__, [&] {
    auto block = holder(device_blocks, reinterpret_cast<char*>(address), 1);
    if (!block || block->second.context != healthy()) throw Failure{CUDA_ERROR_NOT_FOUND};
    *base = CUdeviceptr(block->first);
    *bytes = block->second.bytes;
  });
}

// The rest serves other libraries in the process, as gorgonia.org/cu is. These blocking copies wait for no stream.
CUresult cuMemcpyHtoD(CUdeviceptr dst, const void* src, size_t bytes) {
  return entry<CUresult>(__func__, [&] {
    DeviceAccess access(healthy());
    std::memcpy(bytes_at(dst, bytes), src, bytes);
  });
}

CUresult cuMemcpyDtoH(void* dst, CUdeviceptr src, size_t bytes) {
  return entry<CUresult>(__func__, [&] {
    DeviceAccess access(healthy());
    std::memcpy(dst, bytes_at(src, bytes), bytes);
  });
}
