// Events, by the host's clock: they say in what order things happened, and nothing of a GPU's speed.
#include <chrono>
#include <optional>

#include "sim.h"

// The header hides the first version, which every driver still has.
#undef cuEventElapsedTime
extern "C" decltype(cuEventElapsedTime_v2) cuEventElapsedTime;

struct CUevent_st {
  bool queued = false;
  std::optional<std::chrono::steady_clock::time_point> stamp;
};

using namespace sim;

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return entry<CUresult>(__func__, [&] {
    healthy();
    require(flags == CU_EVENT_DEFAULT, "these flags are not simulated");
    *event = track(new CUevent_st);
  });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return entry<CUresult>(__func__, [&] {
    enqueue(stream, [event] { *checked(event) = {false, std::chrono::steady_clock::now()}; });
    checked(event)->queued = true;
  });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return entry<CUresult>(__func__, [&] {
    healthy();
    if (checked(start)->queued || checked(end)->queued) violate(CUDA_ERROR_NOT_READY, "an event has not happened yet");
    if (!start->stamp || !end->stamp) violate(CUDA_ERROR_INVALID_HANDLE, "an event was never recorded");
    *milliseconds = std::chrono::duration<float, std::milli>(*end->stamp - *start->stamp).count();
  });
}

CUresult cuEventDestroy(CUevent event) {
  return entry<CUresult>(__func__, [&] { current(), destroy(event); });
}
