// The fused route: teams, views with fixed shapes, and the traffic between global and shared memory.
// A generated kernel is a list of calls to the step functions, with a barrier after each.
#pragma once

#include "contract.cuh"
#include "factor.cuh"

extern __shared__ __align__(16) unsigned char shared_memory[];

// A strided matrix. The same view of the next member is Each elements on.
template <unsigned Rows, unsigned Cols, unsigned Down, unsigned Across, word Each>
struct View {
  static constexpr unsigned rows = Rows, cols = Cols;
  real* origin;

  DEVICE real& operator()(unsigned i, unsigned j) const { return origin[i * Down + j * Across]; }
  DEVICE View member(unsigned m) const { return {origin + m * Each}; }
};

template <unsigned Rows, unsigned Cols>
struct Constant {
  static constexpr unsigned rows = Rows, cols = Cols;
  real value;

  DEVICE real operator()(unsigned, unsigned) const { return value; }
  DEVICE Constant member(unsigned) const { return *this; }
};

// Size threads of a block of Threads: one, part of a warp, a warp, or the whole block. It has Slab numbers of shared memory.
// A team past the end of the batch works on whatever its slab holds, and touches nothing else.
template <unsigned Size, unsigned Threads, unsigned Slab>
struct Team {
  using Index = unsigned;
  static constexpr unsigned size = Size;
  static constexpr int unroll = Size == 1 ? 16 : 4;

  const Batch batch;
  const unsigned rank = threadIdx.x % Size, place = Size == Threads ? 0 : threadIdx.x / Size;
  const word member = word(blockIdx.x) * (Threads / Size) + place;
  const bool live = member < batch.count;
  real* const slab = reinterpret_cast<real*>(shared_memory) + place * Slab;

  DEVICE void sync() const {
    if constexpr (Size > kWarp) __syncthreads();
    else if constexpr (Size > 1) __syncwarp();
  }
};

// The teams of one warp, or a team that is larger. They move their members' data together,
// so that neighbouring threads touch neighbouring addresses however small a member is.
template <unsigned TeamSize, unsigned Threads, unsigned Slab>
struct Crew : Team<(TeamSize > kWarp ? TeamSize : kWarp), Threads, parts(kWarp, TeamSize) * Slab> {
  static constexpr unsigned teams = parts(kWarp, TeamSize);
  static constexpr int unroll = 16;

  const word first = this->member * teams;
  const unsigned present = first < this->batch.count ? lesser<word>(teams, this->batch.count - first) : 0;

  // Calls visit(m, i, j) for each entry of each member.
  template <class Shape, class Visit>
  DEVICE void for_each_member(const Shape&, Visit visit) const {
    for_each(*this, teams * Shape::rows, Shape::cols, [&](unsigned i, unsigned j) {
      if (teams == 1 || i / Shape::rows < present) visit(i / Shape::rows, i % Shape::rows, j);
    });
  }
};

// From sm_80 on, data goes from global to shared memory without passing through registers,
// so a whole member is in flight at once. It has arrived after await_fetches and a barrier.
DEVICE void fetch_entry(real& to, const real& from) {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(unsigned(__cvta_generic_to_shared(&to))),
               "l"(__cvta_generic_to_global(&from)), "n"(sizeof(real))
               : "memory");
#else
  to = from;
#endif
}

DEVICE void await_fetches() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// A Copy from an input.
template <class Crew, class Out, class In>
DEVICE void fetch(const Crew& crew, Part part, Out out, In in) {
  crew.for_each_member(out, [&](unsigned m, unsigned i, unsigned j) {
    if (part == Part::Full || j <= i) fetch_entry(out.member(m)(i, j), in.member(m)(i, j));
  });
}

// A Copy to an output.
template <class Crew, class Out, class In>
DEVICE void store(const Crew& crew, Part part, bool finite, Out out, In in) {
  unsigned spoiled = 0;  // a bit for each member
  crew.for_each_member(out, [&](unsigned m, unsigned i, unsigned j) {
    if (!copy_entry(part, out.member(m), in.member(m), i, j)) spoiled |= 1u << m;
  });
#pragma unroll 1
  for (unsigned m = 0; finite && spoiled; ++m, spoiled >>= 1)
    if (spoiled & 1) crew.batch.fail(crew.first + m, kNotFinite);
}
