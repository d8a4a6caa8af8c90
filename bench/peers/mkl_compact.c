// Batches solved with MKL's compact routines, which give each lane of a vector a member of its own. A chunk of
// the batch is packed, solved and unpacked while it is in the cache. What MKL lacks is written on the same layout.
// Operands are row-major, so the column-major routines see each one's transpose.
#include <math.h>
#include <mkl.h>
#include <stdio.h>
#include <string.h>

#include "job.h"

#ifdef __AVX512F__
enum { kLanes = 8, kFormat = MKL_COMPACT_AVX512 };
#else
enum { kLanes = 4, kFormat = MKL_COMPACT_AVX };
#endif
#define FORMAT ((MKL_COMPACT_PACK)kFormat)

// One entry of each member of a pack.
typedef double Lanes __attribute__((vector_size(kLanes * sizeof(double))));

// As in peer_mkl.py.
enum { kUpper = 1, kPacks = 2, kMostMembers = 64 * kLanes };

// The members that are solved together.
typedef struct {
  const Job *job;
  long first;
  int count, packs;
  Lanes *work;
} Chunk;

// A column-major matrix for each member of a chunk.
typedef struct {
  Lanes *at;
  int rows, cols;
} Matrices;

static Lanes *pack_of(Matrices a, int p) { return a.at + p * a.rows * a.cols; }

static Matrices scratch(Chunk *c, int rows, int cols) {
  const Matrices a = {c->work, rows, cols};
  c->work = pack_of(a, c->packs);
  return a;
}

static Matrices filled(Chunk *c, int rows, int cols, double x) {
  const Matrices a = scratch(c, rows, cols);
  for (Lanes *entry = a.at; entry < c->work; entry++) *entry = (Lanes){} + x;
  return a;
}

static void copy(const Chunk *c, Matrices to, Matrices from) { memcpy(to.at, from.at, sizeof(Lanes) * c->packs * to.rows * to.cols); }

// Packs the matrices that start at batch, and lie stride numbers apart.
static void pack_into(const Chunk *c, Matrices a, const double *batch, long stride) {
  const double *members[kMostMembers];
  for (int i = 0; i < c->count; i++) members[i] = batch + (c->first + i) * stride;
  mkl_dgepack_compact(MKL_COL_MAJOR, a.rows, a.cols, members, a.rows, (double *)a.at, a.rows, FORMAT, c->count);
}

static Matrices input(Chunk *c, int operand, int rows, int cols) {
  const Matrices a = scratch(c, rows, cols);
  pack_into(c, a, c->job->in[operand], rows * cols);
  return a;
}

static void output(const Chunk *c, int result, Matrices a) {
  double *members[kMostMembers];
  for (int i = 0; i < c->count; i++) members[i] = c->job->out[result] + (c->first + i) * a.rows * a.cols;
  mkl_dgeunpack_compact(MKL_COL_MAJOR, a.rows, a.cols, members, a.rows, (double *)a.at, a.rows, FORMAT, c->count);
}

// Packed scalars are in the order of the batch already.
static void output_scalars(const Chunk *c, int result, Matrices a) {
  memcpy(c->job->out[result] + c->first, a.at, sizeof(double) * c->count);
}

// A = LLᵀ or, in the other variant, UᵀU; U then stands for Lᵀ.
static int upper(const Chunk *c) { return c->job->variant & kUpper; }
static MKL_UPLO triangle(const Chunk *c) { return upper(c) ? MKL_UPPER : MKL_LOWER; }
static MKL_TRANSPOSE as_lower(const Chunk *c) { return upper(c) ? MKL_TRANS : MKL_NOTRANS; }
static MKL_TRANSPOSE as_upper(const Chunk *c) { return upper(c) ? MKL_NOTRANS : MKL_TRANS; }

static void factor(const Chunk *c, Matrices a) {
  MKL_INT info;
  mkl_dpotrf_compact(MKL_COL_MAJOR, triangle(c), a.rows, (double *)a.at, a.rows, &info, FORMAT, c->count);
}

static void substitute(const Chunk *c, MKL_SIDE side, Matrices l, MKL_TRANSPOSE as, Matrices x) {
  mkl_dtrsm_compact(MKL_COL_MAJOR, side, triangle(c), as, MKL_NONUNIT, x.rows, x.cols, 1, (double *)l.at, l.rows, (double *)x.at,
                    x.rows, FORMAT, c->count);
}

// X ← L⁻¹X
static void whiten_columns(const Chunk *c, Matrices l, Matrices x) { substitute(c, MKL_LEFT, l, as_lower(c), x); }

// X ← XL⁻ᵀ
static void whiten_rows(const Chunk *c, Matrices l, Matrices x) { substitute(c, MKL_RIGHT, l, as_upper(c), x); }

// X ← (LLᵀ)⁻¹X
static void solve_factored(const Chunk *c, Matrices l, Matrices x) {
  whiten_columns(c, l, x);
  substitute(c, MKL_LEFT, l, as_upper(c), x);
}

// S ← α op(A) op(B) + βS
static void multiply(const Chunk *c, double alpha, Matrices a, MKL_TRANSPOSE of_a, Matrices b, MKL_TRANSPOSE of_b, double beta,
                     Matrices s) {
  mkl_dgemm_compact(MKL_COL_MAJOR, of_a, of_b, s.rows, s.cols, of_a == MKL_TRANS ? a.rows : a.cols, alpha, (double *)a.at, a.rows,
                    (double *)b.at, b.rows, beta, (double *)s.at, s.rows, FORMAT, c->count);
}

// product ← product × every step-th entry of A
static void multiply_entries(const Chunk *c, Matrices product, Matrices a, int step) {
  for (int p = 0; p < c->packs; p++) {
    Lanes running = product.at[p];
    for (int k = 0; k < a.rows * a.cols; k += step) running *= pack_of(a, p)[k];
    product.at[p] = running;
  }
}

// sum ← sum + α log product, by libmvec's vector logarithm, and product ← 1.
static void add_logs(const Chunk *c, Matrices sum, double alpha, Matrices product) {
  double *restrict to = (double *)sum.at, *restrict from = (double *)product.at;
  for (int i = 0; i < c->packs * kLanes; i++) to[i] += alpha * log(from[i]), from[i] = 1;
}

static Matrices log_det(Chunk *c, Matrices l) {
  const Matrices sum = filled(c, 1, 1, 0), product = filled(c, 1, 1, 1);
  multiply_entries(c, product, l, l.rows + 1);
  add_logs(c, sum, 2, product);
  return sum;
}

// The log density of readings is sum − log product. One logarithm serves many determinants.
typedef struct {
  Matrices sum, product;
} Evidence;

static Evidence start_evidence(Chunk *c, int readings) {
  const Matrices sum = filled(c, 1, 1, -readings * log(2 * M_PI) / 2);
  return (Evidence){sum, filled(c, 1, 1, 1)};
}

// x ← L⁻¹x, and adds the log density that x had under N(0, LLᵀ).
static void whiten_and_score(const Chunk *c, Evidence e, Matrices l, Matrices x) {
  whiten_columns(c, l, x);
  multiply_entries(c, e.product, l, l.rows + 1);
  for (int p = 0; p < c->packs; p++) {
    Lanes squares = {};
    for (int k = 0; k < x.rows; k++) squares += pack_of(x, p)[k] * pack_of(x, p)[k];
    e.sum.at[p] -= squares / 2;
  }
}

static Matrices settled(const Chunk *c, Evidence e) {
  add_logs(c, e.sum, -1, e.product);
  return e.sum;
}

// a, y → x, logdet
static void solve_chunk(Chunk *c, int n, int m) {
  const Matrices l = input(c, 0, n, n), x = input(c, 1, n, m);
  factor(c, l);
  solve_factored(c, l, x);
  output(c, 0, x);
  output_scalars(c, 1, log_det(c, l));
}

// a, b, d → s
static void complement_chunk(Chunk *c, int n, int m) {
  const Matrices l = input(c, 0, n, n), w = input(c, 1, m, n), s = input(c, 2, m, m);
  factor(c, l);
  whiten_rows(c, l, w);
  multiply(c, -1, w, MKL_NOTRANS, w, MKL_TRANS, 1, s);
  output(c, 0, s);
}

// z_diag, u, y → x, logdet
static void woodbury_chunk(Chunk *c, int n, int m) {
  const Matrices z = input(c, 0, n, 1), ut = input(c, 1, m, n), x = input(c, 2, n, 1);
  const Matrices weighted = scratch(c, m, n), weights = scratch(c, m, 1), core = filled(c, m, m, 0), product = filled(c, 1, 1, 1);
  multiply_entries(c, product, z, 1);  // which are near 1
  for (int j = 0; j < c->packs * n; j++) {
    const Lanes precision = 1 / z.at[j];
    for (int k = 0; k < m; k++) weighted.at[j * m + k] = ut.at[j * m + k] * precision;
    x.at[j] *= precision;
  }
  for (int p = 0; p < c->packs; p++)
    for (int k = 0; k < m; k++) pack_of(core, p)[k * (m + 1)] += 1;
  multiply(c, 1, weighted, MKL_NOTRANS, ut, MKL_TRANS, 1, core);
  multiply(c, 1, ut, MKL_NOTRANS, x, MKL_NOTRANS, 0, weights);
  factor(c, core);
  solve_factored(c, core, weights);
  multiply(c, -1, weighted, MKL_TRANS, weights, MKL_NOTRANS, 1, x);
  const Matrices logs = log_det(c, core);
  add_logs(c, logs, 1, product);
  output(c, 0, x);
  output_scalars(c, 1, logs);
}

// A Gaussian state with its sensors, from the operands mean, cov, h and r.
typedef struct {
  Matrices mean, cov, ht, r, cross;
  Evidence evidence;
} State;

static State start_state(Chunk *c, int n, int m, int steps) {
  const Matrices mean = input(c, 0, n, 1), cov = input(c, 1, n, n), ht = input(c, 2, n, m), r = input(c, 3, m, m), cross = scratch(c, n, m);
  return (State){mean, cov, ht, r, cross, start_evidence(c, steps * m)};
}

// Overwrites the readings y, and l, which holds R.
static void observe(const Chunk *c, const State *x, Matrices y, Matrices l) {
  multiply(c, 1, x->cov, MKL_NOTRANS, x->ht, MKL_NOTRANS, 0, x->cross);
  multiply(c, 1, x->ht, MKL_TRANS, x->cross, MKL_NOTRANS, 1, l);
  multiply(c, -1, x->ht, MKL_TRANS, x->mean, MKL_NOTRANS, 1, y);
  factor(c, l);
  whiten_and_score(c, x->evidence, l, y);
  whiten_rows(c, l, x->cross);
  multiply(c, 1, x->cross, MKL_NOTRANS, y, MKL_NOTRANS, 1, x->mean);
  multiply(c, -1, x->cross, MKL_NOTRANS, x->cross, MKL_TRANS, 1, x->cov);
}

static void output_state(const Chunk *c, const State *x) {
  output(c, 0, x->mean);
  output(c, 1, x->cov);
  output_scalars(c, 2, settled(c, x->evidence));
}

// mean, cov, h, r, y → mean, cov, log_evidence
static void update_chunk(Chunk *c, int n, int m) {
  const State x = start_state(c, n, m, 1);
  observe(c, &x, input(c, 4, m, 1), x.r);
  output_state(c, &x);
}

// mean, cov, h, r, f, q, series → mean, cov, log_evidence
static void filter_chunk(Chunk *c, int n, int m) {
  enum { kStepsToALogarithm = 16 };
  State x = start_state(c, n, m, kFilterSteps);
  const Matrices ft = input(c, 4, n, n), q = input(c, 5, n, n), y = scratch(c, m, 1), l = scratch(c, m, m), moved = scratch(c, n, n);
  const Matrices series = input(c, 6, m * kFilterSteps, 1);
  Matrices spare = scratch(c, n, 1);
  for (int t = 0; t < kFilterSteps; t++) {
    if (t > 0) {
      const Matrices before = x.mean;
      x.mean = spare, spare = before;
      multiply(c, 1, ft, MKL_TRANS, before, MKL_NOTRANS, 0, x.mean);
      multiply(c, 1, x.cov, MKL_NOTRANS, ft, MKL_NOTRANS, 0, moved);
      copy(c, x.cov, q);
      multiply(c, 1, ft, MKL_TRANS, moved, MKL_NOTRANS, 1, x.cov);
    }
    for (int p = 0; p < c->packs; p++)
      for (int k = 0; k < m; k++) pack_of(y, p)[k] = pack_of(series, p)[t * m + k];
    copy(c, l, x.r);
    observe(c, &x, y, l);
    if (t % kStepsToALogarithm == 0) settled(c, x.evidence);
  }
  output_state(c, &x);
}

// Sets entries first…end of k to the RBF kernel between those points and p, by libmvec's vector exp.
static void covariances(const Job *job, Lanes *restrict k, int first, int end, const Lanes *points, const Lanes *p) {
  const double scale = -0.5 / (*job->in[3] * *job->in[3]), variance = *job->in[4];
  for (int j = first; j < end; j++) {
    const Lanes *q = points + j * kDimensions, x = q[0] - p[0], y = q[1] - p[1], z = q[2] - p[2];
    k[j] = scale * (x * x + y * y + z * z);
  }
  for (int i = first * kLanes; i < end * kLanes; i++) ((double *)k)[i] = variance * exp(((double *)k)[i]);
}

// x, y, x_test, lengthscale, variance, noise → mean, variance, log_evidence
static void gp_chunk(Chunk *c, int n, int m) {
  const Matrices x = input(c, 0, kDimensions, n), y = input(c, 1, n, 1), test = input(c, 2, kDimensions, m);
  const Matrices l = scratch(c, n, n), v = scratch(c, n, m), mean = scratch(c, m, 1), variance = filled(c, m, 1, *c->job->in[4]);
  const Evidence evidence = start_evidence(c, n);
  for (int p = 0; p < c->packs; p++) {
    const Lanes *points = pack_of(x, p);
    for (int j = 0; j < n; j++) {
      Lanes *column = pack_of(l, p) + j * n;
      covariances(c->job, column, upper(c) ? 0 : j + 1, upper(c) ? j : n, points, points + j * kDimensions);
      column[j] = (Lanes){} + *c->job->in[4] + *c->job->in[5];
    }
    for (int j = 0; j < m; j++) covariances(c->job, pack_of(v, p) + j * n, 0, n, points, pack_of(test, p) + j * kDimensions);
  }
  factor(c, l);
  whiten_and_score(c, evidence, l, y);
  whiten_columns(c, l, v);
  multiply(c, 1, v, MKL_TRANS, y, MKL_NOTRANS, 0, mean);
  for (int j = 0; j < c->packs * m; j++) {
    Lanes squares = {};
    for (int k = 0; k < n; k++) squares += v.at[j * n + k] * v.at[j * n + k];
    variance.at[j] -= squares;
  }
  output(c, 0, mean);
  output(c, 1, variance);
  output_scalars(c, 2, settled(c, evidence));
}

static void in_chunks(const Job *job, void (*solve)(Chunk *, int n, int m)) {
  const long most = job->variant / kPacks * kLanes;
  for (long first = job->first; first < job->end; first += most) {
    const int count = job->end - first < most ? job->end - first : most;
    solve(&(Chunk){job, first, count, (count + kLanes - 1) / kLanes, (Lanes *)job->work}, job->n, job->m);
  }
}

LOOP solve(const Job *job) { in_chunks(job, solve_chunk); }
LOOP complement(const Job *job) { in_chunks(job, complement_chunk); }
LOOP woodbury(const Job *job) { in_chunks(job, woodbury_chunk); }
LOOP update(const Job *job) { in_chunks(job, update_chunk); }
LOOP filter(const Job *job) { in_chunks(job, filter_chunk); }
LOOP gp(const Job *job) { in_chunks(job, gp_chunk); }

// Names the version, and the kernels that MKL chose.
const char *describe(void) {
  static char text[256];
  MKLVersion v;
  mkl_get_version(&v);
  const MKL_COMPACT_PACK format = mkl_get_format_compact();
  const char *kernels = format == MKL_COMPACT_AVX512 ? "512" : format == MKL_COMPACT_AVX ? "256" : "128";
  snprintf(text, sizeof text, "MKL %d.%d (%s-bit compact kernels)", v.MajorVersion, v.UpdateVersion, kernels);
  return text;
}
