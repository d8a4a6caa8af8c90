// What every step stands on: the batch, and the ways in which a team of threads shares out work.
// The including file defines `real` and the enums of the program package.
//
// A team has a `size` (a power of two), the thread's `rank`, the `warp_rank` of its warp's first thread in the team,
// a `member`, and `live`, which is false past the end of the batch. It is `fixed` if shapes are known at compile time.
// No thread leaves its warp early, so every shuffle and warp barrier takes the full mask.
#pragma once

#define DEVICE __device__ __forceinline__

// Every kernel parameter is a word: a number, an address or the bits of a double.
using word = long long;

constexpr unsigned kWarp = 32;
constexpr unsigned kAllLanes = ~0u;

template <class T>
DEVICE constexpr T lesser(T a, T b) { return a < b ? a : b; }

template <class T>
DEVICE constexpr T parts(T total, T each) { return (total + each - 1) / each; }

DEVICE real infinity() { return real(__longlong_as_double(0x7FF0000000000000)); }
DEVICE real not_a_number() { return real(__longlong_as_double(0x7FF8000000000000)); }

// The members of one launch.
struct Batch {
  word count;
  word first;     // the index of member 0 in the whole job,
  word indices;   // or, unless 0, the address of each member's index
  word seed;
  word origin;    // added to a member's index for its draws
  word verdicts;  // the address of ints that start as 0: how many members failed, then each one's status

  DEVICE word index(word member) const { return indices ? reinterpret_cast<const word*>(indices)[member] : first + member; }

  // A member keeps the status of its first failure.
  DEVICE void fail(word member, int status) const {
    int* failed = reinterpret_cast<int*>(verdicts);
    if (atomicCAS(failed + 1 + member, 0, status) == 0) atomicAdd(failed, 1);
  }
};

// The entry that a thread visits, as a part common to its team plus one of its own, which is below `span`.
// In an unrolled loop the first is a constant. Dividing the two apart where the shape allows keeps it one,
// and then an address costs no instruction.
template <class Index>
struct Position {
  Index common, own, span;

  DEVICE Index value() const { return common + own; }

  // Returns the quotient, and keeps the remainder.
  DEVICE Index divide(Index by) {
    Index quotient = common / by;
    if (by % span == 0) {
      common %= by;
    } else if (span % by == 0) {
      quotient += own / by;
      *this = {0, own % by, by};
    } else {
      quotient = value() / by;
      *this = {0, value() % by, by};
    }
    return quotient;
  }
};

// Calls visit(position) once for each of that many entries, with neighbouring threads on neighbouring ones.
template <int Unroll, class Team, class Visit>
DEVICE void for_each_position(const Team& team, typename Team::Index entries, Visit visit) {
  using Index = typename Team::Index;
#pragma unroll(Unroll)
  for (Index start = 0; start < entries; start += team.size)
    if (start + team.size <= entries || start + team.rank < entries) visit(Position<Index>{start, team.rank, team.size});
}

// Calls visit(i, j) once for each entry of a matrix.
template <class Team, class Visit>
DEVICE void for_each(const Team& team, typename Team::Index rows, typename Team::Index cols, Visit visit) {
  for_each_position<Team::unroll>(team, rows * cols, [&](auto position) {
    const auto i = Team::fixed ? position.divide(cols) : position.value() / cols;
    visit(i, Team::fixed ? position.value() : position.value() - i * cols);
  });
}

// Gives each of `lanes` neighbouring threads the combination of all their values.
template <class T, class Combine>
DEVICE T across_lanes(unsigned lanes, T value, Combine combine) {
#pragma unroll
  for (unsigned gap = 1; gap < kWarp; gap *= 2)
    if (gap < lanes) value = combine(value, __shfl_xor_sync(kAllLanes, value, gap));
  return value;
}

// Shares out `count` tasks among groups of `lanes` threads, and calls work(task, lane, wanted).
// A group with no task is called too if its warp has one, with task 0 and `wanted` false, since it must join the shuffles.
template <class Team, class Work>
DEVICE void for_each_task(const Team& team, typename Team::Index count, unsigned lanes, Work work) {
  using Index = typename Team::Index;
  const Index groups = team.size / lanes, own = team.rank / lanes, first_in_warp = team.warp_rank / lanes;
#pragma unroll 1
  for (Index start = 0; start + first_in_warp < count; start += groups) {
    const bool wanted = start + own < count;
    work(wanted ? start + own : 0, unsigned(team.rank % lanes), wanted);
  }
}
