// Modules and launches.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <list>
#include <vector>

#include "sim.h"

struct CUfunc_st {
  const sim::Kernel* kernel;
  CUcontext context;
  unsigned shared_limit = sim::kDefaultShared;
};

struct CUmod_st {
  int file;  // stays open, because the loader knows a library by its path
  void* library;
  std::list<CUfunc_st> functions;
};

using namespace sim;

CUresult cuModuleLoadData(CUmodule* module, const void* data) {
  return entry<CUresult>(__func__, [&] {
    healthy();
    Image image{};
    if (std::memcmp(data, image.magic, sizeof image.magic)) violate(CUDA_ERROR_INVALID_IMAGE, "not from the simulator's NVRTC");
    std::memcpy(&image, data, sizeof image);
    if (image.arch != kArch) violate(CUDA_ERROR_NO_BINARY_FOR_GPU, "compiled for another architecture");
    int file = memfd_create("module", MFD_CLOEXEC);
    require(write(file, static_cast<const char*>(data) + sizeof image, image.bytes) == ssize_t(image.bytes), "cannot store the module");
    void* library = dlopen(("/proc/self/fd/" + std::to_string(file)).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) violate(CUDA_ERROR_INVALID_IMAGE, dlerror());
    *module = track(new CUmod_st{file, library, {}});
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return entry<CUresult>(__func__, [&] {
    auto kernel = static_cast<const Kernel*>(dlsym(checked(module)->library, (std::string("sim_kernel_") + name).c_str()));
    if (!kernel) violate(CUDA_ERROR_NOT_FOUND, std::string("no kernel ") + name);
    *function = track(&module->functions.emplace_back(CUfunc_st{kernel, healthy()}));
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return entry<CUresult>(__func__, [&] {
    current();
    for (auto& function : checked(module)->functions) live.erase(&function);
    dlclose(module->library);
    close(module->file);
    destroy(module);
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return entry<CUresult>(__func__, [&] {
    require(checked(function)->context == healthy(), "the function belongs to another context");
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, "this attribute is not simulated");
    require(value >= 0 && value <= kMaxShared, "more shared memory than the card has");
    function->shared_limit = value;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads, unsigned threads_y,
                        unsigned threads_z, unsigned shared_bytes, CUstream stream, void** params, void** extra) {
  return entry<CUresult>(__func__, [&] {
    require(checked(function)->context == healthy(), "the function belongs to another context");
    require(blocks_y == 1 && blocks_z == 1 && threads_y == 1 && threads_z == 1 && !extra, "only the x axis is simulated");
    require(blocks >= 1 && blocks <= INT32_MAX, "the grid is empty or too long");
    require(threads >= 1 && threads <= kMaxThreads && int(threads) <= function->kernel->max_threads, "the block is empty or too large");
    require(shared_bytes <= function->shared_limit, "more shared memory than the function is allowed");
    std::vector<long long> args(function->kernel->arity);
    for (size_t i = 0; i < args.size(); ++i) std::memcpy(&args[i], params[i], sizeof args[i]);
    enqueue(stream, [=] { run_grid(*checked(function)->kernel, blocks, threads, shared_bytes, args.data()); });
  });
}
