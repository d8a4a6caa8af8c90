// Product and Distance.
#pragma once

#include "team.cuh"

struct Multiplied {
  static DEVICE real add(real sum, real a, real b, real w) { return sum + a * w * b; }
};

struct SquaredDifference {
  static DEVICE real add(real sum, real a, real b, real w) {
    const real difference = (a - b) * w;
    return sum + difference * difference;
  }
};

// The most terms that go straight into one float accumulator.
constexpr unsigned kFloatRun = 256;

// Sets out(i, j) to Σₖ Term(a(i, k), b(k, j), w(k)) if sign is 0, and else adds sign times that.
//
// A group of Lanes threads takes a Height×Width tile in registers and splits the sum among its threads. A tile's rows
// and columns are spread evenly over the result, so that neighbouring threads read neighbouring banks, and a
// triangular result (for which tiles are square) needs only the triangle of each tile.
template <class Term, int Height, int Width, int Lanes, class Team, class Out, class A, class B, class W>
DEVICE void contract(const Team& team, Part part, int sign, Out out, A a, B b, W w) {
  using Index = typename Team::Index;
  const Index row_gap = parts<Index>(out.rows, Height), col_gap = parts<Index>(out.cols, Width);
  const Index terms = a.cols, run = sizeof(real) == sizeof(float) ? Index(kFloatRun * Lanes) : terms;
  auto each = [&](auto visit) {
#pragma unroll
    for (int r = 0; r < Height; ++r)
#pragma unroll
      for (int c = 0; c < Width; ++c)
        if (part == Part::Full || c <= r) visit(r, c);
  };
  for_each_task(team, row_gap * col_gap, Lanes, [&](Index tile, unsigned lane, bool wanted) {
    const Index top = tile / col_gap, left = tile % col_gap;
    real total[Height][Width];
    for (Index start = 0; start < terms; start += run) {
      const Index end = lesser(start + run, terms);
      real sum[Height][Width] = {};
#pragma unroll 4
      for (Index step = start; step < end; step += Lanes) {
        const Index k = step + lane;
        if (terms % Lanes != 0 && k >= end) continue;
        real x[Height], y[Width];
        const real weight = w(k, 0);
#pragma unroll
        for (int r = 0; r < Height; ++r) x[r] = a(lesser<Index>(top + r * row_gap, out.rows - 1), k);
#pragma unroll
        for (int c = 0; c < Width; ++c) y[c] = b(k, lesser<Index>(left + c * col_gap, out.cols - 1));
        each([&](int r, int c) { sum[r][c] = Term::add(sum[r][c], x[r], y[c], weight); });
      }
      each([&](int r, int c) { total[r][c] = start == 0 ? sum[r][c] : total[r][c] + sum[r][c]; });
    }
    each([&](int r, int c) {
      const real x = across_lanes(Lanes, total[r][c], [](real p, real q) { return p + q; });
      const Index i = top + r * row_gap, j = left + c * col_gap;
      if (wanted && lane == 0 && i < out.rows && j < out.cols && (part == Part::Full || c < r || j <= i))
        out(i, j) = sign == 0 ? x : sign > 0 ? out(i, j) + x : out(i, j) - x;
    });
  });
}
