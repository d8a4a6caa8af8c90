package gaussian_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/gaussian"
	"github.com/schur/schur/internal/program"
)

// A hard source makes problems with vague priors, precise sensors and mixed scales.
type hard struct {
	*rand.Rand
	decades float64 // that variances may lie on either side of 1
}

func (h hard) normals(rows, cols int) *mat.Dense {
	return fill(rows, cols, func(_, _ int) float64 { return h.NormFloat64() })
}

// covariance has variances between 10^from and 10^to, alike or mixed, and may be diagonal.
func (h hard) covariance(n int, from, to float64) *mat.Dense {
	exponent := func() float64 { return from + (to-from)*h.Float64() }
	common, mixed, diagonal := exponent(), h.IntN(2) == 0, h.IntN(3) == 0
	scales := fill(n, 1, func(_, _ int) float64 {
		if mixed {
			common = exponent()
		}
		return math.Pow(10, common/2)
	})
	root := h.normals(n, n+2)
	return fill(n, n, func(i, j int) float64 {
		if diagonal && i != j {
			return 0
		}
		return mat.Dot(root.RowView(i), root.RowView(j)) / float64(n) * (scales.At(i, 0) * scales.At(j, 0))
	})
}

// sensors are dense, or read one state each, or repeat each other.
func (h hard) sensors(k, n int) *mat.Dense {
	m, kind := h.normals(k, n), h.IntN(3)
	for i := range k {
		if kind == 1 {
			clear(m.RawRowView(i))
			m.Set(i, h.IntN(n), 1)
		} else if kind == 2 && i%2 == 1 {
			m.SetRow(i, m.RawRowView(i-1))
		}
	}
	return m
}

// silence gives a third of the covariances an entry with no variance.
func (h hard) silence(cov *mat.Dense) *mat.Dense {
	n, _ := cov.Dims()
	if i := h.IntN(3 * n); i < n {
		cov.SetRow(i, make([]float64, n))
		cov.SetCol(i, make([]float64, n))
	}
	return cov
}

func (h hard) prior(n int) *mat.Dense { return h.silence(h.covariance(n, -2, h.decades)) }
func (h hard) noise(k int) *mat.Dense { return h.silence(h.covariance(k, -h.decades/2, 2)) }

// An outcome is a posterior, or only an evidence, and whatever else an operation gives.
type outcome struct {
	mean, cov   *mat.Dense
	logEvidence float64
	states      []outcome    // of a series
	slopes      []*mat.Dense // of the evidence
	units       []*mat.Dense // by which each slope's entries are multiplied before they are compared
	resolution  float64      // the least deviation against which an error is measured
}

func (x exactNormal) outcome() outcome {
	return outcome{mean: x.mean.rounded(), cov: x.cov.rounded(), logEvidence: x.logEvidence}
}

// departure measures covariances against the deviations, and a mean against itself or its deviation.
// Where those are zero, it takes 1. A derivative counts against its greatest entry, or 1.
func (want outcome) departure(got outcome) float64 {
	worst := math.Abs(got.logEvidence-want.logEvidence) / max(1, math.Abs(want.logEvidence))
	if math.IsNaN(worst) {
		return worst
	}
	for t, state := range want.states {
		worst = max(worst, state.departure(got.states[t]))
	}
	for i, slope := range want.slopes {
		var size, miss mat.Dense
		size.MulElem(slope, want.units[i])
		miss.Sub(got.slopes[i], slope)
		miss.MulElem(&miss, want.units[i])
		worst = max(worst, greatest(&miss)/max(1, greatest(&size)))
	}
	if want.mean == nil {
		return worst
	}
	deviation := func(i int) float64 {
		if variance := want.cov.At(i, i); variance > 1e-60 {
			return max(math.Sqrt(variance), want.resolution)
		}
		return 1
	}
	for i, mean := range want.mean.RawMatrix().Data {
		worst = max(worst, math.Abs(got.mean.At(i, 0)-mean)/max(math.Abs(mean), deviation(i)))
		for j := range i + 1 {
			worst = max(worst, math.Abs(got.cov.At(i, j)-want.cov.At(i, j))/deviation(i)/deviation(j))
		}
	}
	return worst
}

func greatest(m *mat.Dense) float64 { return floats.Norm(m.RawMatrix().Data, math.Inf(1)) }

// An attack holds one operation to its definition on hard problems.
type attack[T engine.Float] struct {
	pose    func(hard) []*mat.Dense
	define  func(in []exactMatrix) outcome
	compute func(context.Context, *engine.Engine[T], []engine.Batch[T]) (outcome, error)
	// notorious lists seeds that defeat simpler guards or redos, and are always tried.
	notorious []uint64
	// One problem in 200 may fail as inaccurate if mayRefuse. With hasOutliers, as many may have up to 100 times
	// the allowed error: the first steps of a series show more of a factored form's loss than its last does.
	mayRefuse, hasOutliers bool
}

// run judges only well-posed problems: those whose answer hardly moves when the input is rounded
// differently. SCHUR_GUARD_PROBLEMS sets how many are drawn.
func (a attack[T]) run(t *testing.T, allowed float64) {
	e, element := open[T](t), program.ElementOf[T]()
	problems, _ := strconv.Atoi(os.Getenv("SCHUR_GUARD_PROBLEMS"))
	problems = cmp.Or(problems, 25)
	seeds := slices.Clone(a.notorious)
	for seed := range uint64(problems) {
		seeds = append(seeds, seed)
	}
	posed, refused, outliers, worst := 0, 0, 0, 0.0
	for _, seed := range seeds {
		h := hard{rand.New(rand.NewPCG(seed, 4)), -1.1 * math.Log10(element.Epsilon())}
		var batches []engine.Batch[T]
		var given, nudged []exactMatrix
		for _, m := range a.pose(h) {
			batch := engine.SharedFromGonum[T](m)
			batches, given = append(batches, batch), append(given, exactly(batch.Dense(0)))
			nudged = append(nudged, exactly(h.nudge(batch.Dense(0), 4*element.Epsilon())))
		}
		want := a.define(given)
		if !(want.departure(a.define(nudged)) < 1000*element.Epsilon()) {
			continue
		}
		got, err := a.compute(t.Context(), e, batches)
		if failed, is := errors.AsType[*engine.BatchError](err); is && a.mayRefuse && failed.Failures[0].Status == engine.Inaccurate {
			refused++
		} else if assert.NoError(t, err, "seed %d", seed) {
			departure := want.departure(got)
			if a.hasOutliers && departure >= allowed && departure < 100*allowed {
				outliers++
			} else {
				assert.Less(t, departure, allowed, "seed %d", seed)
			}
			posed, worst = posed+1, max(worst, departure)
		}
	}
	t.Logf("%d well-posed problems, worst error %.1e, %d outliers; %d more refused", posed, worst, outliers, refused)
	require.LessOrEqual(t, max(outliers, refused), posed/200)
	require.Greater(t, posed, problems/4)
}

// nudge changes each entry by a tiny share, and keeps a symmetric matrix so.
func (h hard) nudge(m *mat.Dense, share float64) *mat.Dense {
	rows, cols := m.Dims()
	by := h.normals(max(rows, cols), max(rows, cols))
	return fill(rows, cols, func(i, j int) float64 { return m.At(i, j) * (1 + share*by.At(max(i, j), min(i, j))) })
}

func outcomeOf[T engine.Float](x gaussian.Normal[T], logEvidence engine.Batch[T]) outcome {
	return outcome{mean: x.Mean.Dense(0), cov: x.Cov.Dense(0), logEvidence: logEvidence.Dense(0).At(0, 0)}
}

func onUpdate[T engine.Float](path engine.Path) attack[T] {
	return attack[T]{
		notorious: []uint64{44, 656, 828, 999, 2027, 2646},
		pose: func(h hard) []*mat.Dense {
			n, k := 1+h.IntN(5), 1+h.IntN(7)
			return []*mat.Dense{h.normals(n, 1), h.prior(n), h.sensors(k, n), h.noise(k), h.normals(k, 1)}
		},
		define: func(in []exactMatrix) outcome {
			return exactNormal{in[0], in[1], 0}.update(in[2], in[3], in[4]).outcome()
		},
		compute: func(ctx context.Context, e *engine.Engine[T], in []engine.Batch[T]) (outcome, error) {
			var post gaussian.Posterior[T]
			prior, sensors := gaussian.Normal[T]{Mean: in[0], Cov: in[1]}, gaussian.Linear[T]{H: in[2], R: in[3]}
			err := gaussian.Update(ctx, e, &post, prior, sensors, in[4], engine.WithPath(path))
			return outcomeOf(post.Normal, post.LogEvidence), err
		},
	}
}

func onFilter[T engine.Float]() attack[T] {
	return attack[T]{
		notorious: []uint64{194, 497, 682, 1164, 2640},
		pose: func(h hard) []*mat.Dense {
			n, k, integrates := 1+h.IntN(4), 1+h.IntN(2), h.IntN(2) == 0
			f := fill(n, n, func(i, j int) float64 {
				if integrates {
					return map[int]float64{0: 1, 1: 0.5}[j-i]
				}
				return h.NormFloat64() / math.Sqrt(float64(n))
			})
			q, r := h.silence(h.covariance(n, -3, 1)), h.silence(h.covariance(k, -2, 2))
			return []*mat.Dense{h.normals(n, 1), h.prior(n), h.sensors(k, n), r, h.normals(8, k), f, q}
		},
		define: func(in []exactMatrix) outcome {
			x := exactNormal{in[0], in[1], 0}
			for step, y := range in[4] {
				if step > 0 {
					x = x.predict(in[5], in[6])
				}
				x = x.update(in[2], in[3], exactMatrix{y}.t())
			}
			return x.outcome()
		},
		compute: func(ctx context.Context, e *engine.Engine[T], in []engine.Batch[T]) (outcome, error) {
			var post gaussian.Posterior[T]
			model := gaussian.StateSpace[T]{F: in[5], Q: in[6], Sensors: gaussian.Linear[T]{H: in[2], R: in[3]}}
			err := gaussian.Filter(ctx, e, &post, gaussian.Normal[T]{Mean: in[0], Cov: in[1]}, model, in[4], gaussian.WithLastOnly())
			return outcomeOf(post.Normal, post.LogEvidence), err
		},
	}
}

func onProduct[T engine.Float]() attack[T] {
	return attack[T]{
		notorious: []uint64{2906},
		pose: func(h hard) []*mat.Dense {
			n := 1 + h.IntN(5)
			return []*mat.Dense{h.normals(n, 1), h.covariance(n, -4, h.decades), h.normals(n, 1), h.prior(n)}
		},
		define: func(in []exactMatrix) outcome {
			return exactNormal{in[0], in[1], 0}.update(exactly(identity(len(in[0]))), in[3], in[2]).outcome()
		},
		compute: func(ctx context.Context, e *engine.Engine[T], in []engine.Batch[T]) (outcome, error) {
			var out gaussian.Scaled[T]
			err := gaussian.Product(ctx, e, &out, gaussian.Normal[T]{Mean: in[0], Cov: in[1]}, gaussian.Normal[T]{Mean: in[2], Cov: in[3]})
			return outcomeOf(out.Normal, out.LogZ), err
		},
	}
}

func onLogPDF[T engine.Float](path engine.Path) attack[T] {
	return attack[T]{
		notorious: []uint64{569},
		pose: func(h hard) []*mat.Dense {
			n, m := 1+h.IntN(9), 1+h.IntN(4)
			noise, u := h.noise(n), h.sensors(n, m)
			z := fill(n, 1, func(i, _ int) float64 { return noise.At(i, i) * noise.At(i, i) })
			var y mat.Dense
			y.Mul(u, h.normals(m, 1))
			y.Apply(func(i, _ int, signal float64) float64 { return signal + noise.At(i, i)*h.NormFloat64() }, &y)
			return []*mat.Dense{mat.NewDense(n, 1, nil), z, u, &y}
		},
		define: func(in []exactMatrix) outcome {
			z := exactly(mat.NewDiagDense(len(in[1]), in[1].rounded().RawMatrix().Data))
			m := len(in[2][0])
			weights := exactNormal{exactly(mat.NewDense(m, 1, nil)), exactly(identity(m)), 0}
			return outcome{logEvidence: weights.update(in[2], z, in[3]).logEvidence}
		},
		compute: func(ctx context.Context, e *engine.Engine[T], in []engine.Batch[T]) (outcome, error) {
			var out gaussian.Density[T]
			err := gaussian.LogPDF(ctx, e, &out, gaussian.Normal[T]{Mean: in[0], ZDiag: in[1], U: in[2]}, in[3], engine.WithPath(path))
			return outcome{logEvidence: float64(out.LogPDF.Data()[0])}, err
		},
	}
}

// In float64 the bound is what a factored form can reach under these priors: ε√10¹⁷.
func TestGuardsHoldOnHardProblems(t *testing.T) {
	t.Run("float64", func(t *testing.T) { attackAll[float64](t, 7e-8) })
	t.Run("float32", func(t *testing.T) { attackAll[float32](t, 2e-3) })
}

func attackAll[T engine.Float](t *testing.T, allowed float64) {
	for name, a := range map[string]attack[T]{
		"update": onUpdate[T](engine.Auto), "update-dense": onUpdate[T](engine.Dense), "update-lowrank": onUpdate[T](engine.LowRank),
		"logpdf-dense": onLogPDF[T](engine.Dense), "logpdf-lowrank": onLogPDF[T](engine.LowRank),
		"filter": onFilter[T](), "product": onProduct[T](),
	} {
		t.Run(name, func(t *testing.T) { a.run(t, allowed) })
	}
}
