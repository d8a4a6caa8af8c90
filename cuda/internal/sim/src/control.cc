// What tests can ask of the simulator: failures, a smaller card, and counts of calls, leaks and violations.
#include <cstdio>
#include <map>

#include "sim.h"

namespace sim {

std::mutex lock;
std::set<const void*> live;

namespace {

struct Injection {
  int after;
  int status;
};

std::map<std::string, int> calls;
std::map<std::string, Injection> injections;
std::set<std::string> ignored;
const char* running = "";
int violations = 0;

}  // namespace

void violate(CUresult status, const std::string& why) {
  ++violations;
  std::fprintf(stderr, "CUDA simulator, in %s: %s\n", running, why.c_str());
  throw Failure{status};
}

void note(const char* name) {
  running = name;
  ++calls[name];
  if (ignored.count(name)) throw Failure{0, true};
  auto injection = injections.find(name);
  if (injection == injections.end() || injection->second.after-- > 0) return;
  int status = injection->second.status;
  injections.erase(injection);
  if (status == CUDA_ERROR_ILLEGAL_ADDRESS) current()->sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
  throw Failure{status, true};
}

}  // namespace sim

using namespace sim;

extern "C" {

// Makes one call of the named function fail, after that many more have passed. Status 0 withdraws the request.
// Returns whether an earlier request was still waiting.
int schurSimFail(const char* name, int after, int status) {
  std::lock_guard<std::mutex> held(lock);
  int waiting = injections.erase(name);
  if (status) injections[name] = {after, status};
  return waiting;
}

// Makes the named function report success and do nothing, or work again.
int schurSimIgnore(const char* name, int ignore) {
  std::lock_guard<std::mutex> held(lock);
  return ignore ? ignored.insert(name).second : ignored.erase(name);
}

int schurSimSetMemory(size_t bytes) {
  std::lock_guard<std::mutex> held(lock);
  capacity = bytes;
  return 0;
}

int schurSimCalls(const char* name) {
  std::lock_guard<std::mutex> held(lock);
  return calls[name];
}

int schurSimLive() {
  std::lock_guard<std::mutex> held(lock);
  return live.size();
}

int schurSimViolations() {
  std::lock_guard<std::mutex> held(lock);
  return violations;
}
}
