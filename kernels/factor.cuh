// Cholesky, triangular Solve and LU for the fused route. Shapes are known at compile time,
// so that loops unroll and their arrays become registers.
#pragma once

#include "reduce.cuh"

DEVICE double inverse_root(double x) { return rsqrt(x); }

// The hardware's estimate errs by 2 ulp, which would use up the pivot floor's margin. One Newton step mends it.
DEVICE float inverse_root(float x) {
  const float r = rsqrtf(x);
  return r + 0.5f * r * (1 - x * r * r);
}

// Factors the columns from Left on, in panels of at most Width, and returns the greatest pivot loss that this thread saw.
//
// Each thread holds its rows of a panel in registers. It subtracts the earlier panels' part (left-looking), and then
// the team eliminates column by column (right-looking). The pivot column goes round unscaled through shared memory,
// in two alternating halves of `columns`, so that a column costs one barrier and no shuffle.
template <int Width, int Left, class Team, class A>
DEVICE real factor_panels(const Team& team, A a, real* columns) {
  constexpr int size = Team::size, height = A::rows - Left, width = lesser(Width, height), held = parts(height, size);
  const bool idle = team.warp_rank >= height;  // a whole warp with no row
  auto row = [&](int r) { return Left + lesser<unsigned>(r * size + team.rank, height - 1); };
  auto each = [&](int from, auto visit) {  // the entries that, for some thread, are in the triangle
#pragma unroll
    for (int c = 0; c < width; ++c)
#pragma unroll
      for (int r = 0; r < held; ++r)
        if (c >= from && c < (r + 1) * size) visit(r, c);
  };

  real x[held][width] = {};
  if (!idle) {
    each(0, [&](int r, int c) { x[r][c] = a(row(r), Left + c); });
#pragma unroll 2
    for (int k = 0; k < Left; ++k) each(0, [&](int r, int c) { x[r][c] -= a(row(r), k) * a(Left + c, k); });
  }

  real loss = 0, diagonal = 0, own_scale = 0;  // the last two are of this thread's next pivot
#pragma unroll
  for (int c = 0; c < width; ++c) {
    real own[width];  // a team of one needs no shared memory
    real* column = size == 1 ? own : columns + c % 2 * Width;
#pragma unroll
    for (int r = c / size; r * size < width; ++r)
      if (r * size + team.rank < width) column[r * size + team.rank] = x[r][c];
    team.sync();
    if (idle) continue;
    const real scale = inverse_root(column[c]);
    const bool has_pivot = c / size * size + team.rank < width;
    if (c % size == 0 && has_pivot) diagonal = a(row(c / size), row(c / size));
    if (team.rank == c % size) own_scale = scale;
    // aⱼⱼ/lⱼⱼ² is NaN or +∞ unless the pivot and its reciprocal are positive and finite.
    if (((c + 1) % size == 0 || c + 1 == width) && has_pivot) loss = greatest(loss, diagonal * (own_scale * own_scale));
    real multiplier[held];
#pragma unroll
    for (int r = c / size; r < held; ++r) {
      const real entry = x[r][c] * scale;
      multiplier[r] = entry * scale;
      if (r * size + team.rank < height && r * size + team.rank >= c) a(row(r), Left + c) = entry;
    }
    each(c + 1, [&](int r, int later) { x[r][later] -= multiplier[r] * column[later]; });
  }

  if constexpr (width < height) {
    team.sync();
    loss = greatest(loss, factor_panels<Width, Left + width>(team, a, columns));
  }
  return loss;
}

// n³/3 operations. Width is at most 32, so the first warp sees every pivot. `columns` has room for 2·Width numbers.
template <int Width, class Team, class A, class Loss>
DEVICE void cholesky(const Team& team, real* columns, A a, Loss loss) {
  static_assert(Width <= kWarp, "a pivot would fall outside the first warp");
  const real worst = across_lanes(Team::size, factor_panels<Width, 0>(team, a, columns), [](real p, real q) { return greatest(p, q); });
  if (team.rank == 0) loss(0, 0) = worst;
}

// A group of Lanes threads takes each column of b, and holds it in registers: a thread has every Lanes-th row.
// Each unknown goes round by one shuffle, and there is no barrier.
template <bool Upper, bool Unit, int Lanes, class Team, class B, class T>
DEVICE void solve(const Team& team, B b, T t) {
  constexpr unsigned n = B::rows, held = parts<unsigned>(n, Lanes);
  auto at = [](unsigned i) { return Upper ? n - 1 - i : i; };  // an upper triangle is a lower one, read backwards
  for_each_task(team, B::cols, Lanes, [&](unsigned col, unsigned lane, bool wanted) {
    auto exists = [&](unsigned r) { return (r + 1) * Lanes <= n || r * Lanes + lane < n; };
    auto row = [&](unsigned r) { return at(exists(r) ? r * Lanes + lane : n - 1); };
    asm volatile("" ::: "memory");  // or the compiler would hold the whole triangle from one column to the next
    real x[held];
#pragma unroll
    for (unsigned r = 0; r < held; ++r) x[r] = wanted && exists(r) ? b(row(r), col) : 0;
#pragma unroll
    for (unsigned r = 0; r < held; ++r) {
      const real scale = Unit ? 1 : 1 / t(row(r), row(r));
#pragma unroll(n <= kWarp ? Lanes : held <= 4 ? 8 : 2)
      for (unsigned owner = 0; owner < Lanes; ++owner) {
        const unsigned j = r * Lanes + owner;
        if (j + 1 >= n) break;
        const real known = Lanes == 1 ? x[r] * scale : __shfl_sync(kAllLanes, x[r] * scale, owner, Lanes);
#pragma unroll
        for (unsigned below = r; below < held; ++below)
          if (below > r || lane > owner) x[below] -= t(row(below), at(j)) * known;
      }
      if (wanted && exists(r)) b(row(r), col) = x[r] * scale;
    }
  });
}

// Gaussian elimination with partial pivoting, in place: 2n³/3 operations.
template <class Team, class A, class Order, class Parity>
DEVICE void lu(const Team& team, A a, Order order, Parity parity) {
  constexpr unsigned n = A::rows;
  auto swap = [](real& p, real& q) {
    const real held = p;
    p = q, q = held;
  };
  for_each(team, n, 1, [&](unsigned i, unsigned) { order(i, 0) = i; });
  real sign = 1;
#pragma unroll 1
  for (unsigned j = 0; j + 1 < n; ++j) {
    const unsigned chosen = first_ranked(team, j, n, [&](unsigned i) { return -fabs(a(i, j)); }, [](auto) { return true; }).row;
    const real pivot = a(chosen, j);
    team.sync();
    if (chosen != j) {
      sign = -sign;
      if (team.rank == 0) swap(order(j, 0), order(chosen, 0));
      for_each(team, 1, n, [&](unsigned, unsigned c) { swap(a(j, c), a(chosen, c)); });
    }
    team.sync();
    for (unsigned i = j + 1 + team.rank; i < n; i += Team::size) {
      const real multiplier = pivot == 0 ? a(i, j) : a(i, j) / pivot;
      a(i, j) = multiplier;
#pragma unroll 4
      for (unsigned c = j + 1; c < n; ++c) a(i, c) -= multiplier * a(j, c);
    }
    team.sync();
  }
  if (team.rank == 0) parity(0, 0) = sign;
}
