// Runs a kernel: one block at a time, one fiber for each thread, switching only at barriers and shuffles.
// The compiler calls sim_access before every load and store, so bounds, alignment and races are all checked.
#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "sim.h"

// Saves this fiber's registers and stack pointer in *from, and resumes the fiber whose stack pointer is `to`.
extern "C" void sim_switch(void** from, void* to);
asm(R"(
  .pushsection .text
  .globl sim_switch
  .hidden sim_switch
sim_switch:
  push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
  ret
  .popsection
)");

alignas(16) unsigned char shared_memory[sim::kMaxShared];

namespace sim {
namespace {

constexpr unsigned kWarp = 32;
constexpr size_t kStackBytes = 64 << 10;
constexpr int kSavedRegisters = 6;

enum class State { running, at_shuffle, at_warp_barrier, at_block_barrier, exited };

struct Fiber {
  void* stack_pointer;
  State state;
  const void* site;  // where it waits
  long long offered, received;
  unsigned source_lane;
};

// When an access was made, and by which thread of its block. Time moves on at each barrier, block and launch.
struct Stamp {
  uint64_t time : 54, thread : 10;
};

// The latest accesses to four bytes. The two reads are by different threads.
struct History {
  Stamp write, read, earlier_read;
};

constexpr size_t kWord = 4;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;
char* const stacks = static_cast<char*>(reserve(kMaxThreads * kStackBytes, kReadWrite));
History* const device_history = static_cast<History*>(reserve(kArenaBytes / kWord * sizeof(History), kReadWrite));
History shared_history[kMaxShared / kWord];

Fiber fibers[kMaxThreads];
void* scheduler;
uint64_t now = 0;

struct {
  const Kernel* kernel;
  const long long* args;
  unsigned threads, shared_bytes, block, thread;
  uint64_t began, block_began, block_barrier, warp_barrier[kMaxThreads / kWarp];
  CUresult fault;
  const char* why;
} launch;

void pause(State state, const void* site) {
  Fiber& self = fibers[launch.thread];
  self.state = state;
  self.site = site;
  sim_switch(&self.stack_pointer, scheduler);
}

// An exception cannot cross fibers, so the scheduler raises it.
void fault(CUresult status, const char* why) {
  launch.fault = status;
  launch.why = why;
  pause(State::exited, nullptr);
}

void fiber_main() {
  launch.kernel->call(launch.args);
  pause(State::exited, nullptr);
}

void start(unsigned thread) {
  // Laid out as sim_switch leaves a stack, and aligned as after a call.
  auto top = reinterpret_cast<void**>(stacks + (thread + 1) * kStackBytes) - 2;
  top[0] = reinterpret_cast<void*>(fiber_main);
  fibers[thread] = {top - kSavedRegisters, State::running, nullptr, 0, 0, 0};
}

void resume(unsigned thread) {
  launch.thread = thread;
  sim_switch(&scheduler, fibers[thread].stack_pointer);
  if (launch.fault) violate(launch.fault, std::string(launch.why) + " in thread " + std::to_string(thread));
}

// Where all threads of a group that have not exited wait. They must agree.
State meeting(const Fiber* first, const Fiber* end) {
  const Fiber* leader = std::find_if(first, end, [](auto& f) { return f.state != State::exited; });
  if (leader == end) return State::exited;
  for (const Fiber* f = leader; f != end; ++f)
    require(f->state == State::exited || (f->state == leader->state && f->site == leader->site), "threads wait at different barriers");
  return leader->state;
}

// Runs a warp until it reaches a block barrier or ends.
void run_warp(unsigned warp) {
  unsigned first = warp * kWarp, end = std::min(first + kWarp, launch.threads);
  for (;;) {
    for (unsigned t = first; t < end; ++t)
      if (fibers[t].state != State::exited) resume(t);
    State state = meeting(fibers + first, fibers + end);
    if (state == State::exited || state == State::at_block_barrier) return;
    if (state == State::at_warp_barrier) launch.warp_barrier[warp] = ++now;
    for (unsigned t = first; t < end; ++t) {
      if (fibers[t].state != State::at_shuffle) continue;
      unsigned source = first + fibers[t].source_lane;
      require(source < end && fibers[source].state == State::at_shuffle, "a shuffle reads from a thread that has exited");
      fibers[t].received = fibers[source].offered;
    }
  }
}

void run_block() {
  std::memset(shared_memory, 0xFF, launch.shared_bytes);
  for (unsigned t = 0; t < launch.threads; ++t) start(t);
  launch.block_began = now + 1;
  do {
    launch.block_barrier = ++now;
    for (unsigned warp = 0; warp * kWarp < launch.threads; ++warp) run_warp(warp);
  } while (meeting(fibers, fibers + launch.threads) != State::exited);
}

// Whether CUDA promises that an earlier access happened before what this thread does now. A shuffle orders nothing.
bool ordered(Stamp earlier, uint64_t memory_began) {
  if (earlier.time < memory_began) return true;
  if (earlier.time < launch.block_began) return false;
  unsigned warp = launch.thread / kWarp;
  return earlier.thread == launch.thread || earlier.time < launch.block_barrier ||
         (earlier.thread / kWarp == warp && earlier.time < launch.warp_barrier[warp]);
}

void record(History& word, bool write, uint64_t memory_began) {
  Stamp stamp{now, launch.thread};
  if (!ordered(word.write, memory_began)) fault(CUDA_ERROR_LAUNCH_FAILED, "a race with another thread's write");
  if (write) {
    if (!ordered(word.read, memory_began) || !ordered(word.earlier_read, memory_began))
      fault(CUDA_ERROR_LAUNCH_FAILED, "a race with another thread's read");
    word.write = stamp;
  } else {
    if (!ordered(word.read, memory_began)) word.earlier_read = word.read;
    word.read = stamp;
  }
}

bool within(const void* address, size_t bytes, const void* start, size_t size) {
  return bytes <= size && uintptr_t(address) - uintptr_t(start) <= size - bytes;
}

// A kernel may read its arguments and the constants in its own module.
bool constant(const void* address, size_t bytes) {
  if (within(address, bytes, launch.args, launch.kernel->arity * sizeof *launch.args)) return true;
  Dl_info found, module;
  return dladdr(address, &found) && dladdr(launch.kernel, &module) && found.dli_fbase == module.dli_fbase;
}

}  // namespace

void run_grid(const Kernel& kernel, unsigned blocks, unsigned threads, unsigned shared_bytes, const long long* args) {
  launch = {&kernel, args, threads, shared_bytes, 0, 0, ++now, 0, 0, {}, CUDA_SUCCESS, nullptr};
  for (; launch.block < blocks; ++launch.block) run_block();
}

}  // namespace sim

using namespace sim;

extern "C" {

unsigned sim_thread() { return launch.thread; }
unsigned sim_threads() { return launch.threads; }
unsigned sim_block() { return launch.block; }

void sim_block_barrier() { pause(State::at_block_barrier, __builtin_return_address(0)); }
void sim_warp_barrier() { pause(State::at_warp_barrier, __builtin_return_address(0)); }

long long sim_shuffle(unsigned mask, long long value, unsigned source_lane) {
  if (mask != ~0u) fault(CUDA_ERROR_LAUNCH_FAILED, "only the full mask is simulated");
  Fiber& self = fibers[launch.thread];
  self.offered = value;
  self.source_lane = source_lane;
  pause(State::at_shuffle, __builtin_return_address(0));
  return self.received;
}

void sim_access(const void* address, size_t bytes, size_t alignment, bool write) {
  if (within(address, bytes, stacks + launch.thread * kStackBytes, kStackBytes)) return;
  bool shared = within(address, bytes, shared_memory, launch.shared_bytes);
  if (!shared && !on_device(address, bytes)) {
    if (write || !constant(address, bytes)) fault(CUDA_ERROR_ILLEGAL_ADDRESS, "an access outside device and shared memory");
    return;
  }
  if (uintptr_t(address) % alignment) fault(CUDA_ERROR_MISALIGNED_ADDRESS, "a misaligned access");
  size_t offset = uintptr_t(address) - (shared ? uintptr_t(shared_memory) : uintptr_t(arena));
  History* history = (shared ? shared_history : device_history) + offset / kWord;
  if (bytes < kWord) return;  // the history is too coarse for bytes
  for (size_t i = 0; i < bytes / kWord; ++i) record(history[i], write, shared ? launch.block_began : launch.began);
}

int* sim_atomic(int* address) {
  if (!on_device(address, sizeof *address)) fault(CUDA_ERROR_ILLEGAL_ADDRESS, "an atomic update outside device memory");
  return address;
}
}
