// Batches solved a member at a time with Eigen's fixed-size matrices. It is compiled once for each row,
// with OPERATION, such as update, and SIZE, such as 4,2.
// Operands are row-major, so Eigen's column-major matrices see each one's transpose.
#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <cmath>
#include <utility>

#include "job.h"

namespace {

template <int Rows, int Cols = 1>
using Matrix = Eigen::Matrix<double, Rows, Cols>;

template <int Rows, int Cols = 1>
Eigen::Map<Matrix<Rows, Cols>> member(double *batch, long i) {
  return Eigen::Map<Matrix<Rows, Cols>>(batch + i * Rows * Cols);
}

// Three ways to apply A⁻¹, each of which wins at some sizes. All have solve, determinant, the product
// that suits them, and split, which gives U and V such that CA⁻¹Cᵀ = UVᵀ.

// Eigen's own factorization, and its own choice of product.
template <int N>
struct LLT {
  Eigen::LLT<Matrix<N, N>> llt;

  explicit LLT(const auto &a) : llt(a) {}
  static auto product(const auto &a, const auto &b) { return a * b; }
  double determinant() const { return std::pow(llt.matrixLLT().diagonal().prod(), 2); }
  Matrix<N> solve(const Matrix<N> &y) const { return llt.solve(y); }

  template <int Rows>
  auto split(Matrix<Rows, N> c) const {
    if constexpr (Rows == 1)
      c = llt.matrixL().solve(c.transpose()).transpose();
    else
      llt.matrixU().template solveInPlace<Eigen::OnTheRight>(c);
    return std::pair(c, c);
  }
};

// Calls f<0>, …, f<N − 1>.
template <int N>
void unroll(auto f) {
  [&]<int... J>(std::integer_sequence<int, J...>) { (f.template operator()<J>(), ...); }(std::make_integer_sequence<int, N>());
}

// A = LDLᵀ on columns of fixed length. Eigen's LLT uses blocks of run-time size even in a fixed-size matrix.
template <int N>
struct Unrolled {
  static constexpr int kPadded = N < 4 ? N : (N + 3) / 4 * 4;  // to whole vectors
  Matrix<kPadded, N> l;
  Matrix<N> d, reciprocals;

  explicit Unrolled(const auto &a) {
    if constexpr (kPadded > N) l.template bottomRows<4>().setZero();
    l.template topRows<N>() = a;
    unroll<N>([&]<int j>() {
      constexpr int length = kPadded - j / 4 * 4;  // from the start of a vector
      Matrix<length> column = l.col(j).template tail<length>();
      for (int k = 0; k < j; k++) column -= l.col(k).template tail<length>() * (l(j, k) * d[k]);
      d[j] = column[j % 4];
      reciprocals[j] = 1 / d[j];
      l.col(j).template tail<length>() = column * reciprocals[j];
    });
  }
  static auto product(const auto &a, const auto &b) { return a.lazyProduct(b); }
  double determinant() const { return d.prod(); }

  Matrix<N> solve(const Matrix<N> &y) const {
    Matrix<N> x = split<1>(y.transpose()).first.transpose();
    unroll<N>([&]<int below>() {
      constexpr int j = N - 1 - below;
#pragma GCC unroll 32
      for (int k = N - 1; k > j; k--) x[j] -= l(k, j) * x[k];
    });
    return x;
  }

  template <int Rows>
  auto split(Matrix<Rows, N> c) const {
    unroll<N>([&]<int j>() {
      Matrix<Rows> column = c.col(j);
#pragma GCC unroll 32
      for (int k = 0; k < j; k++) column -= c.col(k) * l(j, k);
      c.col(j) = column;
    });
    return std::pair(Matrix<Rows, N>(c * reciprocals.asDiagonal()), c);
  }
};

// The inverse by cofactors, which Eigen has up to 4×4. It reads one triangle, or rounding errors would grow in a filter.
template <int N>
struct ClosedForm {
  Matrix<N, N> a, inverse;

  explicit ClosedForm(const auto &given) : a(given.template selfadjointView<Eigen::Lower>()), inverse(a.inverse()) {}
  static auto product(const auto &a, const auto &b) { return a.lazyProduct(b); }
  double determinant() const { return a.determinant(); }
  Matrix<N> solve(const Matrix<N> &y) const { return inverse * y; }

  template <int Rows>
  auto split(const Matrix<Rows, N> &c) const {
    return std::pair(Matrix<Rows, N>(c.lazyProduct(inverse)), c);
  }
};

// The log density of readings. One logarithm serves as many determinants as can be multiplied.
struct Evidence {
  double sum = 0, determinant = 1;

  void add(double quadratic, double of_covariance) {
    sum += quadratic, determinant *= of_covariance;
    if (determinant > 1e150 || determinant < 1e-150) sum += std::log(determinant), determinant = 1;
  }
  double of(int readings) const { return -(sum + std::log(determinant) + readings * std::log(2 * M_PI)) / 2; }
};

// Each operation names the order of the matrix that it factors, and solves member i.

// a, y → x, logdet
template <int N>
struct solve {
  static constexpr int order = N;
  template <class Factor>
  static void run(const Job &job, long i) {
    const Factor a(member<N, N>(job.in[0], i));
    member<N>(job.out[0], i) = a.solve(member<N>(job.in[1], i));
    job.out[1][i] = std::log(a.determinant());
  }
};

// a, b, d → s
template <int N, int M>
struct complement {
  static constexpr int order = N;
  template <class Factor>
  static void run(const Job &job, long i) {
    const auto [u, v] = Factor(member<N, N>(job.in[0], i)).template split<M>(member<M, N>(job.in[1], i));
    member<M, M>(job.out[0], i).noalias() = member<M, M>(job.in[2], i) - Factor::product(u, v.transpose());
  }
};

// z_diag, u, y → x, logdet
template <int N, int M>
struct woodbury {
  static constexpr int order = M;
  template <class Factor>
  static void run(const Job &job, long i) {
    const auto z = member<N>(job.in[0], i), y = member<N>(job.in[2], i);
    const auto ut = member<M, N>(job.in[1], i);
    const Matrix<N> precisions = z.cwiseInverse();
    const Matrix<M, N> weighted = ut * precisions.asDiagonal();
    Matrix<M, M> sum = Matrix<M, M>::Identity();
    sum.noalias() += Factor::product(weighted, ut.transpose());
    const Factor core(sum);
    const Matrix<M> weights = core.solve(Factor::product(weighted, y));
    member<N>(job.out[0], i) = (y - ut.transpose().lazyProduct(weights)).cwiseProduct(precisions);
    job.out[1][i] = std::log(core.determinant() * z.prod());  // the terms are near 1
  }
};

// A Gaussian state with its sensors, from the operands mean, cov, h and r.
template <class Factor, int N, int M>
struct State {
  Matrix<N> mean;
  Matrix<N, N> cov;
  Matrix<N, M> ht;
  Matrix<M, N> h;
  Matrix<M, M> r;
  Evidence evidence;

  State(const Job &job, long i)
      : mean(member<N>(job.in[0], i)), cov(member<N, N>(job.in[1], i)), ht(member<N, M>(job.in[2], i)), h(ht.transpose()),
        r(member<M, M>(job.in[3], i)) {}

  void observe(const Matrix<M> &y) {
    const Matrix<N, M> cross = Factor::product(cov, ht);
    const Matrix<1, M> innovation = (y - h.lazyProduct(mean)).transpose();
    const Factor s(Matrix<M, M>(r + Factor::product(h, cross)));
    const auto [u, v] = s.template split<N>(cross);
    const auto [left, right] = s.template split<1>(innovation);
    mean += u.lazyProduct(right.transpose());
    cov.noalias() -= Factor::product(u, v.transpose());
    evidence.add(left.dot(right), s.determinant());
  }

  void advance(const Matrix<N, N> &f, const Matrix<N, N> &q) {
    const Matrix<N, N> moved = Factor::product(f, cov);
    mean = f.lazyProduct(mean).eval();
    cov.noalias() = q + Factor::product(moved, f.transpose());
  }

  void output(const Job &job, long i, int steps) const {
    member<N>(job.out[0], i) = mean;
    member<N, N>(job.out[1], i) = cov;
    job.out[2][i] = evidence.of(steps * M);
  }
};

// mean, cov, h, r, y → mean, cov, log_evidence
template <int N, int M>
struct update {
  static constexpr int order = M;
  template <class Factor>
  static void run(const Job &job, long i) {
    State<Factor, N, M> x(job, i);
    x.observe(member<M>(job.in[4], i));
    x.output(job, i, 1);
  }
};

// mean, cov, h, r, f, q, series → mean, cov, log_evidence
template <int N, int M>
struct filter {
  static constexpr int order = M;
  template <class Factor>
  static void run(const Job &job, long i) {
    State<Factor, N, M> x(job, i);
    const Matrix<N, N> f = member<N, N>(job.in[4], i).transpose(), q = member<N, N>(job.in[5], i);
    for (int t = 0; t < kFilterSteps; t++) {
      if (t > 0) x.advance(f, q);
      x.observe(member<M>(job.in[6], i * kFilterSteps + t));
    }
    x.output(job, i, kFilterSteps);
  }
};

// x, y, x_test, lengthscale, variance, noise → mean, variance, log_evidence
template <int N, int M>
struct gp {
  static constexpr int order = N;
  template <class Factor>
  static void run(const Job &job, long i) {
    const double scale = -0.5 / (*job.in[3] * *job.in[3]), variance = *job.in[4], noise = *job.in[5];
    const Matrix<N, kDimensions> x = member<kDimensions, N>(job.in[0], i).transpose();
    const Matrix<M, kDimensions> test = member<kDimensions, M>(job.in[2], i).transpose();
    const auto rbf = [&](const auto &points, const auto &p) {
      const auto square = [&](int d) { return (points.col(d).array() - p[d]).square(); };
      return (variance * (scale * (square(0) + square(1) + square(2))).exp()).matrix().eval();
    };
    Matrix<N, N> k = Matrix<N, N>::Zero();
    unroll<(N + 3) / 4>([&]<int block>() {  // the lower triangle, in whole vectors
      constexpr int first = 4 * block, length = N - first;
      for (int j = first; j < std::min(first + 4, N); j++) k.col(j).template tail<length>() = rbf(x.template bottomRows<length>(), x.row(j));
    });
    k.diagonal().array() += noise;
    Matrix<M, N> cross;
    for (int j = 0; j < M; j++) cross.row(j) = rbf(x, test.row(j)).transpose();

    const Factor factor(k);
    const auto [u, v] = factor.template split<M>(cross);
    const auto [left, right] = factor.template split<1>(member<1, N>(job.in[1], i));
    member<M>(job.out[0], i) = u.lazyProduct(right.transpose());
    member<M>(job.out[1], i) = variance - u.cwiseProduct(v).rowwise().sum().array();
    job.out[2][i] = Evidence{left.dot(right), factor.determinant()}.of(N);
  }
};

using Operation = OPERATION<SIZE>;
constexpr bool kHasClosedForm = Operation::order <= 4;

template <template <int> class Factor>
LOOP loop(const Job job) {
  for (long i = job.first; i < job.end; i++) Operation::run<Factor<Operation::order>>(job, i);
}

template <bool closed_form>
void choose(const Job &job) {
  if (job.variant == 0) loop<LLT>(job);
  if (job.variant == 1) loop<Unrolled>(job);
  if constexpr (closed_form)
    if (job.variant == 2) loop<ClosedForm>(job);
}

}  // namespace

extern "C" {

void run(const Job *job) { choose<kHasClosedForm>(*job); }
int has_closed_form() { return kHasClosedForm; }
const char *describe() { return "Eigen " EIGEN_VERSION_STRING " (fixed sizes)"; }
}
