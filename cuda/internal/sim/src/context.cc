// Cards, contexts and streams.
#include <cstdio>
#include <utility>
#include <vector>

#include "sim.h"

namespace sim {
namespace {

bool initialised = false;
CUctx_st contexts[kCards];
thread_local std::vector<CUcontext> context_stack;

CUcontext context_of(CUdevice device) {
  if (!initialised) violate(CUDA_ERROR_NOT_INITIALIZED, "cuInit has not been called");
  if (device < 0 || device >= kCards) violate(CUDA_ERROR_INVALID_DEVICE, "no such card");
  return &contexts[device];
}

CUstream own(CUstream stream) {
  require(checked(stream)->context == current(), "the stream belongs to another context");
  return stream;
}

// A failure in queued work surfaces here, as on hardware, and is sticky.
void drain(CUstream stream) {
  auto queue = std::exchange(stream->queue, {});
  CUcontext context = healthy();
  if (queue.empty()) return;
  DeviceAccess access(context);
  try {
    for (auto& work : queue) work();
  } catch (const Failure& failure) {
    context->sticky = failure.status == CUDA_ERROR_INVALID_VALUE ? CUDA_ERROR_LAUNCH_FAILED : CUresult(failure.status);
    throw Failure{context->sticky};
  }
}

}  // namespace

CUcontext current() {
  if (context_stack.empty()) violate(CUDA_ERROR_INVALID_CONTEXT, "no context is current on this thread");
  return checked(context_stack.back());
}

CUcontext healthy() {
  if (current()->sticky) throw Failure{current()->sticky};
  return current();
}

void enqueue(CUstream stream, std::function<void()> work) {
  healthy();
  own(stream)->queue.push_back(std::move(work));
}

}  // namespace sim

using namespace sim;

CUresult cuInit(unsigned flags) {
  return entry<CUresult>(__func__, [&] {
    require(flags == 0, "flags must be 0");
    initialised = true;
  });
}

CUresult cuDriverGetVersion(int* version) {
  return entry<CUresult>(__func__, [&] { *version = CUDA_VERSION; });
}

CUresult cuDeviceGetCount(int* count) {
  return entry<CUresult>(__func__, [&] { context_of(0), *count = kCards; });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return entry<CUresult>(__func__, [&] { context_of(ordinal), *device = ordinal; });
}

CUresult cuDeviceGetName(char* name, int size, CUdevice device) {
  return entry<CUresult>(__func__, [&] { context_of(device), std::snprintf(name, size, "simulator %d (not a GPU)", device); });
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  return entry<CUresult>(__func__, [&] { context_of(device), *uuid = {{char(device)}}; });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return entry<CUresult>(__func__, [&] { context_of(device), *bytes = capacity; });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return entry<CUresult>(__func__, [&] {
    context_of(device);
    switch (attribute) {
      case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 1; break;
      case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = kArch / 10; break;
      case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = kArch % 10; break;
      case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = kMaxShared; break;
      default: require(false, "this attribute is not simulated");
    }
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return entry<CUresult>(__func__, [&] {
    *context = track(context_of(device));
    ++(*context)->holds;
  });
}

// The last release forgets a sticky error, which stands for a new process.
CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return entry<CUresult>(__func__, [&] {
    CUcontext context = checked(context_of(device));
    if (--context->holds > 0) return;
    live.erase(context);
    *context = {};
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return entry<CUresult>(__func__, [&] { context_stack.push_back(checked(context)); });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return entry<CUresult>(__func__, [&] {
    *context = current();
    context_stack.pop_back();
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return entry<CUresult>(__func__, [&] {
    require(flags <= CU_STREAM_NON_BLOCKING, "unknown flags");
    *stream = track(new CUstream_st{healthy(), {}});
  });
}

CUresult cuStreamSynchronize(CUstream stream) {
  return entry<CUresult>(__func__, [&] { drain(own(stream)); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return entry<CUresult>(__func__, [&] {
    require(own(stream)->queue.empty() || current()->sticky, "the stream still has work");
    destroy(stream);
  });
}

CUresult cuCtxSetCurrent(CUcontext context) {
  return entry<CUresult>(__func__, [&] {
    if (!context_stack.empty()) context_stack.pop_back();
    if (context) context_stack.push_back(checked(context));
  });
}
