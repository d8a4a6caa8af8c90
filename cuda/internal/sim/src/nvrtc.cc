// NVRTC, by way of g++: the real device code becomes a shared object that grid.cc runs.
#include <dlfcn.h>
#include <nvrtc.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>

#include "sim.h"

extern "C" const char sim_prelude[];
asm(R"(
  .pushsection .rodata
  .globl sim_prelude
  .hidden sim_prelude
sim_prelude:
  .incbin "device.h"
  .byte 0
  .popsection
)");

struct _nvrtcProgram {
  std::string source;
  std::map<std::string, std::string> headers;
  std::string log, image;
};

using namespace sim;

namespace {

namespace fs = std::filesystem;

constexpr const char* kCompile =
    "g++ -std=c++17 -O0 -pipe -fPIC -shared -nostdinc -nodefaultlibs -nostartfiles -fvisibility=hidden -fno-exceptions "
    "-fno-gnu-unique -fno-asynchronous-unwind-tables -fsanitize=thread --param tsan-instrument-func-entry-exit=0 "
    "-Wl,-z,noseparate-code -s -o module.so module.cc simulator.so -lm >log 2>&1";

const std::set<std::string> kHarmless = {"--std=c++17", "--device-as-default-execution-space"};

// Lists the kernels for cuModuleGetFunction, with their launch bounds.
std::string exports(const std::string& source) {
  static const std::regex kernel(R"(__global__ void __launch_bounds__\((\d+)[^)]*\) (\w+)\()");
  std::string lines;
  for (std::sregex_iterator match(source.begin(), source.end(), kernel), end; match != end; ++match)
    lines += match->format("SIM_EXPORT($2, $1)\n");
  return lines;
}

std::string contents(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

bool compile(_nvrtcProgram& program, int arch) {
  std::string name = fs::temp_directory_path() / "schur-sim-XXXXXX";
  if (!mkdtemp(name.data())) return false;
  fs::path folder = name;
  Dl_info self;
  dladdr(sim_prelude, &self);
  fs::create_symlink(fs::absolute(self.dli_fname), folder / "simulator.so");
  for (auto& [header, text] : program.headers) std::ofstream(folder / header) << text;
  std::ofstream(folder / "module.cc") << sim_prelude << "#line 1\n" << program.source << "\n" << exports(program.source);

  std::ostringstream command;
  command << "cd " << folder << " && " << kCompile;
  bool compiled = std::system(command.str().c_str()) == 0;
  program.log = contents(folder / "log");
  if (compiled) {
    std::string object = contents(folder / "module.so");
    Image image{};
    image.arch = arch;
    image.bytes = object.size();
    program.image = std::string(reinterpret_cast<char*>(&image), sizeof image) + object;
  }
  fs::remove_all(folder);
  return compiled;
}

template <class Body>
nvrtcResult call(const char* name, Body body) {
  return entry<nvrtcResult>(name, body, [](int) { return NVRTC_ERROR_INVALID_INPUT; });
}

}  // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) {
  return call(__func__, [&] { *major = CUDA_VERSION / 1000, *minor = CUDA_VERSION % 1000 / 10; });
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  return call(__func__, [&] { *count = 1; });
}

nvrtcResult nvrtcGetSupportedArchs(int* archs) {
  return call(__func__, [&] { archs[0] = kArch; });
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int count, const char* const* headers,
                               const char* const* names) {
  return call(__func__, [&] {
    *program = track(new _nvrtcProgram{source, {}, {}, {}});
    for (int i = 0; i < count; ++i) (*program)->headers[names[i]] = headers[i];
  });
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  int arch = 0;
  nvrtcResult status = call(__func__, [&] {
    checked(program);
    for (int i = 0; i < count; ++i)
      require(std::sscanf(options[i], "--gpu-architecture=sm_%d", &arch) == 1 || kHarmless.count(options[i]), "this option is not simulated");
    require(arch > 0, "only an sm_ target gives machine code");
  });
  // Outside the lock, so that programs compile side by side.
  return status != NVRTC_SUCCESS || compile(*program, arch) ? status : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* bytes) {
  return call(__func__, [&] { *bytes = checked(program)->log.size() + 1; });
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) {
  return call(__func__, [&] { std::strcpy(log, checked(program)->log.c_str()); });
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* bytes) {
  return call(__func__, [&] { *bytes = checked(program)->image.size(); });
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  return call(__func__, [&] { checked(program)->image.copy(cubin, std::string::npos); });
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  return call(__func__, [&] { destroy(*program), *program = nullptr; });
}
