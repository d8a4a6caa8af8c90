// The vendor route's own kernels: the steps that cuBLAS and cuSOLVER lack, and the glue around their calls.
// Shapes come at run time, so one module for each precision serves every program.
#pragma once

#include "contract.cuh"
#include "reduce.cuh"

// A strided matrix of each member. Strides count elements.
struct Operand {
  word address, rows, cols, down, across, each;

  template <class T = real>
  DEVICE T& at(word i, word j) const { return reinterpret_cast<T*>(address)[i * down + j * across]; }
  DEVICE real& operator()(word i, word j) const { return at(i, j); }

  template <class T = real>
  DEVICE Operand member(word m) const { return {address + m * each * word(sizeof(T)), rows, cols, down, across, each}; }
};

// The parameters of every kernel here, in the order of codegen.Arguments.
struct Arguments {
  Batch batch;
  word team_bits;  // a team has 2^team_bits threads
  word kind;       // a Func, a Reduction, a status, a stream of draws or a flag
  word part;
  word lanes;
  word bound;
  Operand operands[4];
};

// Consecutive threads of the grid. There is no barrier, so a team may span blocks.
struct Team {
  using Index = word;
  static constexpr bool fixed = false;
  static constexpr int unroll = 1;

  const Arguments& args;
  const Batch& batch = args.batch;
  const word size = word(1) << args.team_bits;
  const word thread = word(blockIdx.x) * blockDim.x + threadIdx.x;
  const word rank = thread & (size - 1), warp_rank = rank / kWarp * kWarp;
  const bool live = thread >> args.team_bits < batch.count;
  const word member = live ? thread >> args.team_bits : 0;

  DEVICE Operand operator[](int i) const { return args.operands[i].member(member); }
  DEVICE Operand ints(int i) const { return args.operands[i].member<int>(member); }
  DEVICE Part part() const { return Part(args.part); }
};

// A pivot's term in the pivot loss: aⱼⱼ/lⱼⱼ², or NaN unless lⱼⱼ is positive and finite.
// The reciprocal overflows where lⱼⱼ² has lost digits to underflow.
DEVICE real pivot_loss(real before, real root) { return root > 0 && root < infinity() ? before * (1 / (root * root)) : not_a_number(); }

namespace step {

// Those that shuffle keep their idle threads.
DEVICE void reduce(const Team& t) { ::reduce<double>(t, Reduction(t.args.kind), t.args.lanes, t[0], t[1], t[2]); }
DEVICE void smallest(const Team& t) { ::smallest(t, t[0], t[1]); }

// From the factor, the diagonal before it, and cuSOLVER's info, which lets NaN pass.
DEVICE void loss(const Team& t) {
  const Operand roots = t[1], before = t[2];
  const real worst = fold<real>(Reduction::Greatest, t.size, t.rank, roots.rows, [&](word j) { return pivot_loss(before(j, 0), roots(j, 0)); });
  if (t.rank == 0 && t.live) t[0](0, 0) = t.ints(3).at<int>(0, 0) == 0 ? worst : not_a_number();
}

DEVICE void copy(const Team& t) {
  if (t.live) ::copy(t, t.part(), t.args.kind, t[0], t[1]);
}

DEVICE void map(const Team& t) {
  if (t.live) ::map(t, Func(t.args.kind), t.part(), t[0], t[1], t[2], t[3]);
}

DEVICE void distance(const Team& t) {
  if (t.live) contract<SquaredDifference, 1, 1, 1>(t, t.part(), 0, t[0], t[1], t[2], t[3]);
}

DEVICE void gather(const Team& t) {
  if (t.live) ::gather(t, t[0], t[1], t[2]);
}

DEVICE void scatter(const Team& t) {
  if (t.live) ::scatter(t, t[0], t[1], t[2]);
}

DEVICE void normal(const Team& t) {
  if (t.live) ::normal(t, t.args.kind, t[0]);
}

DEVICE void check(const Team& t) { ::check(t, __longlong_as_double(t.args.bound), t.args.kind, t[0]); }

// Turns getrf's row interchanges into the order of the rows and its sign. A team is one thread.
DEVICE void order(const Team& t) {
  if (!t.live) return;
  const Operand order = t[0], swaps = t.ints(2);
  real sign = 1;
  for (word i = 0; i < order.rows; ++i) order(i, 0) = i;
  for (word i = 0; i < order.rows; ++i) {
    const word other = swaps.at<int>(i, 0) - 1;
    if (other <= i || other >= order.rows) continue;
    const real held = order(i, 0);
    order(i, 0) = order(other, 0), order(other, 0) = held, sign = -sign;
  }
  t[1](0, 0) = sign;
}

// Writes the array of pointers that a batched routine takes. A team is one thread.
DEVICE void point(const Team& t) {
  if (t.live) reinterpret_cast<word*>(t.args.operands[0].address)[t.member] = t[1].address;
}

// Copies the batch's members out of a whole job's operand, or back into one.
DEVICE void pick(const Team& t) {
  if (t.live) ::copy(t, Part::Full, false, t[0], t.args.operands[1].member(t.batch.index(t.member)));
}

DEVICE void place(const Team& t) {
  if (t.live) ::copy(t, Part::Full, false, t.args.operands[0].member(t.batch.index(t.member)), t[1]);
}

}  // namespace step
