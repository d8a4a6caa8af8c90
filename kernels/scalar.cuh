// The fused route for small members: a thread has a whole member in its registers, and runs unrolled code on it.
// Its warp moves the operands through shared memory, a tile at a time.
#pragma once

#include "fused.cuh"

// A member keeps the status of its first failure.
DEVICE void require(int& status, bool holds, int otherwise) { status = status == 0 && !holds ? otherwise : status; }

// Writes out the first rows of a tile that each thread has filled for its own member.
template <class Crew, class Out, class In>
DEVICE void flush(const Crew& crew, Out out, In in, int rows) {
  crew.sync();
  crew.template for_each_member<8, Out>([&](int m, int i, int j, bool wanted) {
    if (wanted && i < rows) out.member(m)(i, j) = in.member(m)(i, j);
  });
  crew.sync();
}

// Times this, a subnormal number is normal.
constexpr real kLift = 0x1p60;
constexpr real kLeastNormal = sizeof(real) == sizeof(double) ? 0x1p-1022 : 0x1p-126;

DEVICE int exponent_field(double x) { return int(__double_as_longlong(x) >> 52 & 0x7FF) - 1023; }
DEVICE int exponent_field(float x) { return (__float_as_int(x) >> 23 & 0xFF) - 127; }
DEVICE double with_exponent_0(double x) { return __longlong_as_double((__double_as_longlong(x) & 0xFFFFFFFFFFFFF) | 0x3FF0000000000000); }
DEVICE float with_exponent_0(float x) { return __int_as_float((__float_as_int(x) & 0x7FFFFF) | 0x3F800000); }

// ⌊log₂|x|⌋, which for 0, ±∞ and NaN is log₂|x|.
DEVICE real exponent(real x) {
  const bool subnormal = fabs(x) < kLeastNormal;
  const real whole = real(exponent_field(subnormal ? x * kLift : x) - (subnormal ? exponent_field(kLift) : 0));
  return x == 0 ? -infinity() : fabs(x) < infinity() ? whole : fabs(x);
}

// |x|/2^exponent(x), in [1, 2).
DEVICE real mantissa(real x) { return with_exponent_0(fabs(x) < kLeastNormal ? x * kLift : x); }

// ln(x·2^power). The powers of two are added first, and the rest lies around 1, so that the two terms cannot cancel.
DEVICE real scaled_log(real x, real power) {
  const bool high = mantissa(x) > real(1.4142135623730951);
  const real rest = x < 0 ? x : high ? mantissa(x) / 2 : mantissa(x);
  return fma(exponent(x) + power + high, real(0.6931471805599453), log(rest));
}
