// Copy, Map, Gather, Scatter, Normal and Check.
#pragma once

#include "team.cuh"

DEVICE double binade(double x) { return __longlong_as_double(__double_as_longlong(x) & 0x7FF0000000000000); }
DEVICE float binade(float x) { return __int_as_float(__float_as_int(x) & 0x7F800000); }

// Never merged into a later step's sum, so that a·b − a·b is 0 on both routes.
DEVICE double rounded_product(double a, double b) { return __dmul_rn(a, b); }
DEVICE float rounded_product(float a, float b) { return __fmul_rn(a, b); }

// Unlike fmax and fmin, these keep a NaN.
template <class T>
DEVICE T greatest(T a, T b) { return a > b || a != a ? a : b; }

template <class T>
DEVICE T least(T a, T b) { return a < b || a != a ? a : b; }

DEVICE real apply(Func f, real a, real b, real c) {
  switch (f) {
    case Func::Neg: return -a;
    case Func::Abs: return fabs(a);
    case Func::Sqrt: return sqrt(a);
    case Func::Exp: return exp(a - b);
    case Func::Log: return log(a);
    case Func::Erfcx: return erfcx(a);
    case Func::Binade: return binade(a);
    case Func::Add: return a + b;
    case Func::Sub: return a - b;
    case Func::Mul: return rounded_product(a, b);
    case Func::Div: return a / b;
    case Func::Max: return greatest(a, b);
    case Func::Min: return least(a, b);
    case Func::Less: return a < b;
    case Func::Equal: return a == b;
    case Func::MulAdd: return a * b + c;
    case Func::Select: return a != 0 ? b : c;
  }
  return not_a_number();
}

// Copies entry (i, j), and returns whether what it wrote is finite.
template <class Out, class In, class Index>
DEVICE bool copy_entry(Part part, const Out& out, const In& in, Index i, Index j) {
  const bool above = part != Part::Full && j > i;
  if (above && part == Part::Lower) return true;
  const real x = above && part == Part::ZeroAbove ? real(0) : in(above ? j : i, above ? i : j);
  out(i, j) = x;
  return fabs(x) < infinity();
}

template <class Team, class Out, class In>
DEVICE void copy(const Team& team, Part part, bool finite, Out out, In in) {
  for_each(team, out.rows, out.cols, [&](auto i, auto j) {
    if (!copy_entry(part, out, in, i, j) && finite && team.live) team.batch.fail(team.member, kNotFinite);
  });
}

template <class Team, class Out, class A, class B, class C>
DEVICE void map(const Team& team, Func f, Part part, Out out, A a, B b, C c) {
  for_each(team, out.rows, out.cols, [&](auto i, auto j) {
    if (part == Part::Full || j <= i) out(i, j) = apply(f, a(i, j), b(i, j), c(i, j));
  });
}

// The row that an element names. A failed member may hold anything, so one out of range counts as 0.
template <class Index>
DEVICE Index row_named(real x, Index rows) { return x >= 0 && double(x) < double(rows) ? Index(x) : 0; }

template <class Team, class Out, class In, class Indices>
DEVICE void gather(const Team& team, Out out, In in, Indices indices) {
  for_each(team, out.rows, out.cols, [&](auto i, auto j) { out(i, j) = in(row_named(indices(i, 0), in.rows), j); });
}

// One thread takes a whole column, so that the indices of a failed member, which may repeat, cause no race.
template <class Team, class Out, class In, class Indices>
DEVICE void scatter(const Team& team, Out out, In in, Indices indices) {
  for_each(team, 1, in.cols, [&](auto, auto j) {
    for (decltype(j) i = 0; i < in.rows; ++i) out(row_named(indices(i, 0), out.rows), j) = in(i, j);
  });
}

// program.Draw: Philox4x32-10, then the Box–Muller transform.
DEVICE double draw(word seed, word member, unsigned stream, word entry) {
  using Wide = unsigned long long;
  const word pair = entry >> 1;
  unsigned x0 = pair, x1 = member, x2 = unsigned(pair >> 32) | unsigned(member >> 32) << 16, x3 = stream;
  unsigned k0 = seed, k1 = seed >> 32;
#pragma unroll
  for (int round = 0; round < 10; ++round, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
    const Wide p = Wide(0xD2511F53) * x0, q = Wide(0xCD9E8D57) * x2;
    x0 = unsigned(q >> 32) ^ x1 ^ k0, x1 = q;
    x2 = unsigned(p >> 32) ^ x3 ^ k1, x3 = p;
  }
  auto uniform = [](unsigned high, unsigned low) { return (double((Wide(high) << 32 | low) >> 12) + 0.5) * 0x1p-52; };
  return sqrt(-2 * log(uniform(x0, x1))) * cospi(2 * uniform(x2, x3) - 0.5 * (entry & 1));  // or the sine
}

// The number that selects a member's draws.
template <class Team>
DEVICE word draw_index(const Team& team) { return team.live ? team.batch.origin + team.batch.index(team.member) : 0; }

template <class Team, class Out>
DEVICE void normal(const Team& team, unsigned stream, Out out) {
  const word member = draw_index(team);
  for_each(team, out.rows, out.cols, [&](auto i, auto j) { out(i, j) = real(draw(team.batch.seed, member, stream, word(i) * out.cols + j)); });
}

template <class Team, class In>
DEVICE void check(const Team& team, double bound, int status, In in) {
  if (team.rank == 0 && team.live && !(in(0, 0) <= bound)) team.batch.fail(team.member, status);
}
