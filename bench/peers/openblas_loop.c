// Batches solved a member at a time with OpenBLAS, on workspace that stays in the cache.
// Operands are row-major, so the column-major routines see each one's transpose.
#include <cblas.h>
#include <lapack.h>
#include <math.h>
#include <string.h>

#include "job.h"

// The variants, as in peer_openblas.py.
static int upper(const Job *job) { return job->variant & 1; }    // factor A as UᵀU, not LLᵀ; U then stands for Lᵀ
static int by_gemm(const Job *job) { return job->variant & 2; }  // form WWᵀ by a general product

// A column-major matrix.
typedef struct {
  double *at;
  int rows, cols, stride;
} Matrix;

static Matrix member(double *batch, long i, int rows, int cols) {
  return (Matrix){batch + i * rows * cols, rows, cols, rows};
}

// Takes room from the workspace. Long columns are padded, so that they fall in different cache sets.
static Matrix scratch(double **work, int rows, int cols) {
  Matrix a = {*work, rows, cols, rows >= 128 && cols > 1 ? rows + 8 : rows};
  *work += ((long)a.stride * cols + 7) / 8 * 8;
  return a;
}

static double *column(Matrix a, long j) { return a.at + j * a.stride; }

static void copy(Matrix to, Matrix from) {
  if (to.stride == from.stride) {
    memcpy(to.at, from.at, sizeof(double) * from.stride * from.cols);
    return;
  }
  for (int j = 0; j < from.cols; j++) memcpy(column(to, j), column(from, j), sizeof(double) * from.rows);
}

// The rows of column j that a factorization of order n reads.
static int first_row(const Job *job, int j) { return upper(job) ? 0 : j; }
static int end_row(const Job *job, int j, int n) { return upper(job) ? j + 1 : n; }

static void copy_triangle(const Job *job, Matrix to, Matrix from) {
  if (to.stride == from.stride) {  // small, so one call is faster
    copy(to, from);
    return;
  }
  for (int j = 0; j < from.cols; j++) {
    int first = first_row(job, j);
    memcpy(column(to, j) + first, column(from, j) + first, sizeof(double) * (end_row(job, j, from.rows) - first));
  }
}

static double dot(const double *x, const double *y, int n) {
  double sum = 0;
  while (n--) sum += x[n] * y[n];
  return sum;
}

// One logarithm serves a run of terms, which are all near 1.
static double sum_of_logs(const double *x, long n, long step) {
  enum { kRun = 64 };
  double sum = 0;
  for (; n > 0; n -= kRun, x += kRun * step) {
    double product = 1;
    for (long i = 0; i < (n < kRun ? n : kRun); i++) product *= x[i * step];
    sum += log(product);
  }
  return sum;
}

static CBLAS_UPLO triangle(const Job *job) { return upper(job) ? CblasUpper : CblasLower; }
static CBLAS_TRANSPOSE as_lower(const Job *job) { return upper(job) ? CblasTrans : CblasNoTrans; }
static CBLAS_TRANSPOSE as_upper(const Job *job) { return upper(job) ? CblasNoTrans : CblasTrans; }

static void factor(const Job *job, Matrix a) {
  int info;
  LAPACK_dpotrf(upper(job) ? "U" : "L", &a.rows, a.at, &a.stride, &info);
}

static double log_det(Matrix l) { return 2 * sum_of_logs(l.at, l.rows, l.stride + 1); }

static void substitute(const Job *job, Matrix l, CBLAS_TRANSPOSE as, double *x) {
  cblas_dtrsv(CblasColMajor, triangle(job), as, CblasNonUnit, l.rows, l.at, l.stride, x, 1);
}

// x ← (LLᵀ)⁻¹x
static void solve_factored(const Job *job, Matrix l, double *x) {
  substitute(job, l, as_lower(job), x);
  substitute(job, l, as_upper(job), x);
}

// W ← WL⁻ᵀ
static void whiten_rows(const Job *job, Matrix l, Matrix w) {
  cblas_dtrsm(CblasColMajor, CblasRight, triangle(job), as_upper(job), CblasNonUnit, w.rows, w.cols, 1, l.at, l.stride,
              w.at, w.stride);
}

// W ← L⁻¹W
static void whiten_columns(const Job *job, Matrix l, Matrix w) {
  if (w.cols == 1) {
    substitute(job, l, as_lower(job), w.at);
    return;
  }
  cblas_dtrsm(CblasColMajor, CblasLeft, triangle(job), as_lower(job), CblasNonUnit, w.rows, w.cols, 1, l.at, l.stride,
              w.at, w.stride);
}

// x ← L⁻¹x, and returns the log density that x had under N(0, LLᵀ).
static double whiten_and_score(const Job *job, Matrix l, double *x) {
  substitute(job, l, as_lower(job), x);
  return -(dot(x, x, l.rows) + log_det(l) + l.rows * log(2 * M_PI)) / 2;
}

// C ← α op(A) op(B) + βC
static void multiply(double alpha, Matrix a, CBLAS_TRANSPOSE of_a, Matrix b, CBLAS_TRANSPOSE of_b, double beta, Matrix c) {
  cblas_dgemm(CblasColMajor, of_a, of_b, c.rows, c.cols, of_a == CblasTrans ? a.rows : a.cols, alpha, a.at, a.stride, b.at,
              b.stride, beta, c.at, c.stride);
}

// y ← y + α op(A) x
static void add_product(double *y, double alpha, Matrix a, CBLAS_TRANSPOSE of_a, const double *x) {
  cblas_dgemv(CblasColMajor, of_a, a.rows, a.cols, alpha, a.at, a.stride, x, 1, 1, y, 1);
}

// C ← C + αWWᵀ, in the job's triangle at least.
static void add_outer(const Job *job, Matrix c, double alpha, Matrix w) {
  if (by_gemm(job)) {
    multiply(alpha, w, CblasNoTrans, w, CblasTrans, 1, c);
    return;
  }
  cblas_dsyrk(CblasColMajor, triangle(job), CblasNoTrans, w.rows, w.cols, alpha, w.at, w.stride, 1, c.at, c.stride);
}

// C ← C − WWᵀ, all of it.
static void subtract_outer(const Job *job, Matrix c, Matrix w) {
  add_outer(job, c, -1, w);
  for (int j = 0; j < c.cols && !by_gemm(job); j++)
    for (int i = first_row(job, j); i < end_row(job, j, c.rows); i++) column(c, i)[j] = column(c, j)[i];
}

// a, y → x, logdet
LOOP solve(const Job *job) {
  const int n = job->n;
  double *work = job->work;
  const Matrix l = scratch(&work, n, n);
  for (long i = job->first; i < job->end; i++) {
    const Matrix x = member(job->out[0], i, n, 1);
    copy_triangle(job, l, member(job->in[0], i, n, n));
    copy(x, member(job->in[1], i, n, 1));
    factor(job, l);
    solve_factored(job, l, x.at);
    job->out[1][i] = log_det(l);
  }
}

// a, b, d → s
LOOP complement(const Job *job) {
  const int n = job->n, m = job->m;
  double *work = job->work;
  const Matrix l = scratch(&work, n, n), w = scratch(&work, m, n);
  for (long i = job->first; i < job->end; i++) {
    const Matrix s = member(job->out[0], i, m, m);
    copy_triangle(job, l, member(job->in[0], i, n, n));
    copy(w, member(job->in[1], i, m, n));
    copy(s, member(job->in[2], i, m, m));
    factor(job, l);
    whiten_rows(job, l, w);
    subtract_outer(job, s, w);
  }
}

enum { kPanel = 256 };

static inline void scale_columns(Matrix to, const double *restrict from, const double *restrict by, int rows) {
  for (int j = 0; j < to.cols; j++) {
    double *restrict scaled = column(to, j);
    for (int k = 0; k < rows; k++) scaled[k] = from[j * rows + k] * by[j];
  }
}

// Adds a panel's share of UᵀZ⁻¹U to the core, and of UᵀZ⁻¹y to the weights.
static void add_panel(const Job *job, Matrix core, double *weights, Matrix panel, const double *u, const double *z, const double *y) {
  double roots[kPanel], scaled_y[kPanel];
  for (int j = 0; j < panel.cols; j++) roots[j] = 1 / sqrt(z[j]), scaled_y[j] = y[j] * roots[j];
  switch (panel.rows) {  // a short column needs its length known, to be one vector
    case 4: scale_columns(panel, u, roots, 4); break;
    case 8: scale_columns(panel, u, roots, 8); break;
    default: scale_columns(panel, u, roots, panel.rows);
  }
  add_outer(job, core, 1, panel);
  add_product(weights, 1, panel, CblasNoTrans, scaled_y);
}

// z_diag, u, y → x, logdet
LOOP woodbury(const Job *job) {
  const int n = job->n, m = job->m;
  double *work = job->work, *weights = scratch(&work, m, 1).at;
  Matrix core = scratch(&work, m, m), panel = scratch(&work, m, kPanel);
  for (long i = job->first; i < job->end; i++) {
    const Matrix u = member(job->in[1], i, m, n), y = member(job->in[2], i, n, 1), x = member(job->out[0], i, n, 1);
    const double *z = job->in[0] + i * n;
    memset(weights, 0, sizeof(double) * (panel.at - weights));  // and the core
    for (int k = 0; k < m; k++) column(core, k)[k] = 1;
    for (int j = 0; j < n; j += kPanel) {
      panel.cols = n - j < kPanel ? n - j : kPanel;
      add_panel(job, core, weights, panel, column(u, j), z + j, y.at + j);
    }
    factor(job, core);
    solve_factored(job, core, weights);
    copy(x, y);
    add_product(x.at, -1, u, CblasTrans, weights);
    for (int j = 0; j < n; j++) x.at[j] /= z[j];
    job->out[1][i] = log_det(core) + sum_of_logs(z, n, 1);
  }
}

// mean, cov, h, r, y → mean, cov, log_evidence
LOOP update(const Job *job) {
  const int n = job->n, m = job->m;
  double *work = job->work;
  const Matrix cross = scratch(&work, n, m), l = scratch(&work, m, m), surprise = scratch(&work, m, 1);
  for (long i = job->first; i < job->end; i++) {
    const Matrix mean = member(job->out[0], i, n, 1), cov = member(job->out[1], i, n, n), ht = member(job->in[2], i, n, m);
    copy(mean, member(job->in[0], i, n, 1));
    copy(cov, member(job->in[1], i, n, n));
    copy(l, member(job->in[3], i, m, m));
    copy(surprise, member(job->in[4], i, m, 1));
    multiply(1, cov, CblasNoTrans, ht, CblasNoTrans, 0, cross);
    multiply(1, ht, CblasTrans, cross, CblasNoTrans, 1, l);
    add_product(surprise.at, -1, ht, CblasTrans, mean.at);
    factor(job, l);
    job->out[2][i] = whiten_and_score(job, l, surprise.at);
    whiten_rows(job, l, cross);
    add_product(mean.at, 1, cross, CblasNoTrans, surprise.at);
    subtract_outer(job, cov, cross);
  }
}

enum { kVector = 8 };

// Sets rows first…end of k to the RBF kernel between those rows of points and p. The range is widened
// to whole vectors, so that every exp is libmvec's vector one.
static void covariances(double *restrict k, int first, int end, Matrix points, const double *p, double scale, double variance) {
  const double *restrict x = column(points, 0), *restrict y = column(points, 1), *restrict z = column(points, 2);
  const double px = p[0], py = p[1], pz = p[2];
  end = (end + kVector - 1) / kVector * kVector;
  end = end < points.rows ? end : points.rows;
  for (int j = first / kVector * kVector; j < end; j++)
    k[j] = variance * exp(scale * ((x[j] - px) * (x[j] - px) + (y[j] - py) * (y[j] - py) + (z[j] - pz) * (z[j] - pz)));
}

// x, y, x_test, lengthscale, variance, noise → mean, variance, log_evidence
LOOP gp(const Job *job) {
  const int n = job->n, m = job->m;
  const double scale = -0.5 / (*job->in[3] * *job->in[3]), variance = *job->in[4], noise = *job->in[5];
  double *work = job->work;
  const Matrix l = scratch(&work, n, n), v = scratch(&work, n, m), w = scratch(&work, n, 1), points = scratch(&work, n, kDimensions);
  for (long i = job->first; i < job->end; i++) {
    const Matrix x = member(job->in[0], i, kDimensions, n), test = member(job->in[2], i, kDimensions, m);
    for (int j = 0; j < n; j++)
      for (int d = 0; d < kDimensions; d++) column(points, d)[j] = column(x, j)[d];
    for (int j = 0; j < n; j++) {
      covariances(column(l, j), first_row(job, j), end_row(job, j, n), points, column(x, j), scale, variance);
      column(l, j)[j] += noise;
    }
    for (int j = 0; j < m; j++) covariances(column(v, j), 0, n, points, column(test, j), scale, variance);
    copy(w, member(job->in[1], i, n, 1));
    factor(job, l);
    job->out[2][i] = whiten_and_score(job, l, w.at);
    whiten_columns(job, l, v);
    for (int j = 0; j < m; j++) {
      job->out[0][i * m + j] = dot(column(v, j), w.at, n);
      job->out[1][i * m + j] = variance - dot(column(v, j), column(v, j), n);
    }
  }
}
