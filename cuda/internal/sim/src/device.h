// What the simulator's NVRTC puts before device code so that g++ compiles it. It includes nothing, as NVRTC cannot.
#define __global__
#define __device__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(n) __attribute__((aligned(n)))

extern "C" {
unsigned sim_thread(), sim_threads(), sim_block();
void sim_block_barrier(), sim_warp_barrier();
long long sim_shuffle(unsigned mask, long long value, unsigned source_lane);
void sim_access(const void* address, unsigned long bytes, unsigned long alignment, bool write);
int* sim_atomic(int* address);
}

struct SimIndex {
  unsigned x;
};

#define threadIdx (SimIndex{sim_thread()})
#define blockDim (SimIndex{sim_threads()})
#define blockIdx (SimIndex{sim_block()})
#define __syncthreads sim_block_barrier
#define __syncwarp sim_warp_barrier

// Only one fiber runs at a time, and atomic updates race with nothing.
#define SIM_UNWATCHED __attribute__((no_sanitize("thread")))
SIM_UNWATCHED inline int atomicAdd(int* address, int value) { return (*sim_atomic(address) += value) - value; }
SIM_UNWATCHED inline int atomicCAS(int* address, int expected, int value) {
  int old = *sim_atomic(address);
  if (old == expected) *address = value;
  return old;
}

inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline double __dmul_rn(double a, double b) { return a * b; }
inline float __fmul_rn(float a, float b) { return a * b; }

// A shuffle stays within its group of `width` lanes. Floats and ints survive the trip through a double.
template <class T>
T __shfl_sync(unsigned mask, T value, int lane, int width) {
  unsigned source = sim_thread() % 32 / width * width + lane % width;
  return T(__longlong_as_double(sim_shuffle(mask, __double_as_longlong(value), source)));
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lanes) {
  return __shfl_sync(mask, value, sim_thread() % 32 ^ lanes, 32);
}

#define SIM_MATH(name)                                         \
  inline double name(double x) { return __builtin_##name(x); } \
  inline float name(float x) { return __builtin_##name##f(x); }
SIM_MATH(fabs) SIM_MATH(sqrt) SIM_MATH(exp) SIM_MATH(log)
inline double fma(double a, double b, double c) { return __builtin_fma(a, b, c); }
inline float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline double cospi(double x) { return __builtin_cosl(x * 3.14159265358979323846264L); }
inline double rsqrt(double x) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrt(x) * (1 + 0x1p-23f); }  // as far off as a card's may be

// Long double holds exp(x²) up to x = 100; from there the asymptotic series needs five terms.
template <class T>
T erfcx(T value) {
  const long double x = value, h = 1 / (2 * x * x);
  if (!(x > 100)) return __builtin_expl(x * x) * __builtin_erfcl(x);
  return (1 - h * (1 - 3 * h * (1 - 5 * h * (1 - 7 * h)))) / (x * 1.77245385090551602729817L);
}

// -fsanitize=thread makes the compiler call these at each access. They go to the simulator, and no sanitizer is linked.
#define SIM_HOOK extern "C" SIM_UNWATCHED void
#define SIM_ACCESS(n)                                           \
  SIM_HOOK __tsan_read##n(void* p) { sim_access(p, n, n, false); } \
  SIM_HOOK __tsan_write##n(void* p) { sim_access(p, n, n, true); }
SIM_ACCESS(1) SIM_ACCESS(2) SIM_ACCESS(4) SIM_ACCESS(8) SIM_ACCESS(16)
SIM_HOOK __tsan_read_range(void* p, long n) { sim_access(p, n, 1, false); }
SIM_HOOK __tsan_write_range(void* p, long n) { sim_access(p, n, 1, true); }
SIM_HOOK __tsan_init() {}

// sim::Kernel. Every parameter must be a long long.
struct SimKernel {
  void (*call)(const long long* args);
  int arity;
  int max_threads;
};

template <auto kernel, int... i>
void sim_call(const long long* args) {
  kernel(args[i]...);
}

template <auto kernel, class... Params>
constexpr SimKernel sim_describe(void (*)(Params...), int max_threads) {
  static_assert((__is_same(Params, long long) && ...), "a kernel takes only 64-bit words");
  return {sim_call<kernel, __integer_pack(int(sizeof...(Params)))...>, sizeof...(Params), max_threads};
}

#define SIM_EXPORT(name, max_threads) \
  extern "C" __attribute__((visibility("default"))) const SimKernel sim_kernel_##name = sim_describe<name>(name, max_threads);
