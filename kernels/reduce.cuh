// Reduce and Smallest.
#pragma once

#include "elementwise.cuh"

template <class T>
DEVICE T identity(Reduction r) {
  return r == Reduction::Multiply ? 1 : r == Reduction::Greatest ? -infinity() : r == Reduction::Least ? infinity() : 0;
}

template <class T>
DEVICE T combine(Reduction r, T a, T b) {
  return r == Reduction::Multiply ? a * b : r == Reduction::Greatest ? greatest(a, b) : r == Reduction::Least ? least(a, b) : a + b;
}

// Combines term(j) over j < count, among `lanes` threads that all get the result.
template <class Total, class Index, class Term>
DEVICE Total fold(Reduction r, unsigned lanes, unsigned lane, Index count, Term term) {
  Total total = identity<Total>(r);
#pragma unroll 4
  for (Index start = 0; start < count; start += lanes)
    if (start + lane < count) total = combine<Total>(r, total, term(start + lane));
  return across_lanes(lanes, total, [&](Total a, Total b) { return combine(r, a, b); });
}

// A group of `lanes` threads takes each row, and accumulates in Total.
template <class Total, class Team, class Out, class A, class B>
DEVICE void reduce(const Team& team, Reduction r, unsigned lanes, Out out, A a, B b) {
  for_each_task(team, a.rows, lanes, [&](auto i, unsigned lane, bool wanted) {
    const Total total = fold<Total>(r, lanes, lane, a.cols, [&](auto j) -> Total {
      const real x = a(i, j);
      return r == Reduction::Dot ? Total(x) * b(i, j) : r == Reduction::SumLog ? Total(log(fabs(x))) : x;
    });
    if (wanted && lane == 0 && team.live) out(i, 0) = real(total);
  });
}

// An entry of a column. They are ordered by key, and then by row.
template <class Index>
struct Ranked {
  real key;
  Index row;

  DEVICE bool operator<(const Ranked& other) const { return key < other.key || (key == other.key && row < other.row); }
};

// Gives every thread the first, in that order, of the rows from `start` to `end` that `admit` takes.
// A NaN key counts as +∞. Each warp of a large team does the whole search, which saves a barrier.
template <class Team, class Index, class Key, class Admit>
DEVICE Ranked<Index> first_ranked(const Team& team, Index start, Index end, Key key, Admit admit) {
  const unsigned lanes = lesser<Index>(team.size, kWarp);
  Ranked<Index> best{infinity(), end};
  for (Index i = start + team.rank % lanes; i < end; i += lanes) {
    const Ranked<Index> next{lesser(key(i), infinity()), i};
    if (admit(next) && next < best) best = next;
  }
  for (unsigned gap = 1; gap < lanes; gap *= 2) {
    const Ranked<Index> next{__shfl_xor_sync(kAllLanes, best.key, gap), __shfl_xor_sync(kAllLanes, best.row, gap)};
    if (next < best) best = next;
  }
  return best;
}

// One pass over the column for each index.
template <class Team, class Out, class In>
DEVICE void smallest(const Team& team, Out out, In in) {
  using Index = typename Team::Index;
  Ranked<Index> last{};
#pragma unroll 1
  for (Index found = 0; found < out.rows; ++found) {
    last = first_ranked(team, Index(0), Index(in.rows), [&](Index i) { return in(i, 0); },
                        [&](const Ranked<Index>& next) { return found == 0 || last < next; });
    if (team.rank == 0 && team.live) out(found, 0) = real(last.row);
  }
}
