// The fused route: teams, views with fixed shapes, and the traffic between global and shared memory.
// A generated kernel is a list of calls to the step functions, with a barrier after each.
#pragma once

#include "contract.cuh"
#include "factor.cuh"

extern __shared__ __align__(16) unsigned char shared_memory[];

// A strided matrix. The same view of the next member is Each elements on.
template <unsigned Rows, unsigned Cols, int Down, int Across, word Each>
struct View {
  static constexpr unsigned rows = Rows, cols = Cols;
  real* origin;

  // Signed arithmetic cannot wrap, which lets the compiler move constants into the instruction.
  static DEVICE word offset(int m, int i, int j) { return m * Each + (i * Down + j * Across); }

  DEVICE real& operator()(int i, int j) const { return origin[offset(0, i, j)]; }
  DEVICE View member(int m) const { return {origin + m * Each}; }
};

// A view of a lower triangle whose rows lie one after another, from `origin`. It starts at entry (Row, Col), and
// the other pairs are its steps down and across. An entry above the diagonal is some other entry of the triangle.
//
// Any 2ᵏ aligned rows start at different places modulo 2ᵏ, so a column spreads over the banks with no padding.
template <unsigned Rows, unsigned Cols, int Row, int Col, int DownRow, int DownCol, int AcrossRow, int AcrossCol, int Each>
struct Packed {
  static constexpr unsigned rows = Rows, cols = Cols;
  real* origin;

  static DEVICE int offset(int m, int i, int j) {
    const int row = Row + i * DownRow + j * AcrossRow;
    return m * Each + (row * (row + 1) >> 1) + (Col + i * DownCol + j * AcrossCol);
  }

  DEVICE real& operator()(int i, int j) const { return origin[offset(0, i, j)]; }
  DEVICE Packed member(int m) const { return {origin + m * Each}; }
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
  static constexpr bool fixed = true;
  static constexpr int unroll = Size == 1 ? 16 : 8;

  const Batch batch;
  const unsigned rank = threadIdx.x % Size, place = Size == Threads ? 0 : threadIdx.x / Size;
  // The shuffle tells the compiler that a branch on this keeps the warp together.
  const unsigned warp_rank = Size > kWarp ? __shfl_sync(kAllLanes, rank, 0, kWarp) : 0;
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

  const word first = this->member * teams;
  const unsigned present = first < this->batch.count ? lesser<word>(teams, this->batch.count - first) : 0;

  // Calls visit(m, i, j, wanted) for each entry of each member, where `wanted` is false past the end of the batch.
  template <int Unroll, class Shape, class Visit>
  DEVICE void for_each_member(Visit visit) const {
    for_each_position<Unroll>(*this, teams * Shape::rows * Shape::cols, [&](auto position) {
      const unsigned m = teams == 1 ? 0 : position.divide(Shape::rows * Shape::cols), i = position.divide(Shape::cols);
      visit(m, i, position.value(), teams == 1 || m < present);
    });
  }
};

// From sm_80 on, data goes from global to shared memory without passing through registers, so a whole member is in
// flight at once. It has arrived after await_fetches and a barrier. The condition is inside the instruction, because
// behind a branch the compiler works out both addresses afresh for each entry.
DEVICE void fetch_entry(bool wanted, real* to, int to_offset, const real* from, word from_offset) {
#if __CUDA_ARCH__ >= 800
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.ca.shared.global [%1], [%2], %3; }" ::"r"(int(wanted)),
               "r"(unsigned(__cvta_generic_to_shared(to)) + to_offset * int(sizeof(real))),
               "l"(__cvta_generic_to_global(from) + from_offset * sizeof(real)), "n"(sizeof(real))
               : "memory");
#else
  if (wanted) to[to_offset] = from[from_offset];
#endif
}

DEVICE void await_fetches() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// A Copy from an input, or from its first rows.
template <class Crew, class Out, class In>
DEVICE void fetch(const Crew& crew, Part part, Out out, In in, int rows = Out::rows) {
  constexpr bool even = Out::cols % Crew::size == 0 || Crew::size % Out::cols == 0;
  crew.template for_each_member<even ? 64 : 8, Out>([&](int m, int i, int j, bool wanted) {
    fetch_entry(wanted && (rows == Out::rows || i < rows) && (part == Part::Full || j <= i), out.origin, Out::offset(m, i, j), in.origin, In::offset(m, i, j));
  });
}

// A Copy to an output.
template <class Crew, class Out, class In>
DEVICE void store(const Crew& crew, Part part, bool finite, Out out, In in) {
  unsigned spoiled = 0;  // a bit for each member
  crew.template for_each_member<8, Out>([&](int m, int i, int j, bool wanted) {
    if (wanted && !copy_entry(part, out.member(m), in.member(m), i, j)) spoiled |= 1u << m;
  });
#pragma unroll 1
  for (unsigned m = 0; finite && spoiled; ++m, spoiled >>= 1)
    if (spoiled & 1) crew.batch.fail(crew.first + m, kNotFinite);
}
