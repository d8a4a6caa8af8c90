package conformance

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/schur/schur/engine"
)

// properties holds the factorizations to backward stability: whatever the condition number and
// the scale, the result is exact for a problem within rounding of the one given.
func (s *suite[T]) properties(t *testing.T) {
	defaultFlag(t, "rapid.seed", 1)
	defaultFlag(t, "rapid.nofailfile", true)
	defaultFlag(t, "rapid.checks", len(s.Sizes)*rounds())
	for name, property := range map[string]func(*rapid.T, spectrum){
		"cholesky": s.factorMultipliesBack, "general": s.residualIsRounding, "downdate": s.downdateMultipliesBack,
	} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			reach := -math.Log10(s.element.Tiny()) / 2
			property(t, spectrum{
				n:         rapid.SampledFrom(s.Sizes[:(len(s.Sizes)*5+5)/6]).Draw(t, "n"),
				condition: math.Pow(10, rapid.Float64Range(0, digits(s.element)-3).Draw(t, "digits lost")),
				scale:     math.Pow(10, rapid.Float64Range(-reach, reach).Draw(t, "digits of scale")),
				Rand:      rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)),
			})
		}))
	}
}

// defaultFlag sets a flag for this test, unless the command line has.
func defaultFlag(t *testing.T, name string, value any) {
	if f := flag.Lookup(name); f.Value.String() == f.DefValue {
		require.NoError(t, f.Value.Set(fmt.Sprint(value)))
		t.Cleanup(func() { require.NoError(t, f.Value.Set(f.DefValue)) })
	}
}

// A spectrum makes n×n matrices whose singular values fall evenly, in logarithm, from scale to scale/condition.
type spectrum struct {
	*rand.Rand
	n                int
	condition, scale float64
}

// orthogonal returns a product of a few Householder reflections.
func (s spectrum) orthogonal() matrix {
	q := identity(s.n)
	for range min(s.n, 6) {
		v := signed(s.Rand, s.n, 1)
		v = v.scaled(math.Sqrt2 / v.norm())
		q = q.minus(q.times(v).times(v.t()))
	}
	return q
}

func (s spectrum) between(left, right matrix) matrix {
	for j := range s.n {
		right.scaleColumn(j, s.scale*math.Pow(s.condition, -float64(j)/float64(max(1, s.n-1))))
	}
	return left.times(right.t())
}

func (s spectrum) definite() matrix {
	q := s.orthogonal()
	return s.between(q, q.scaled(1)).mirrored()
}

// copiesOf rounds m, and repeats it often enough to fill a vector.
func copiesOf[T engine.Float](m matrix) engine.Batch[T] {
	roundTo[T](m)
	count := 1 + 16/(1+len(m.data)/100)
	data := make([]T, count*len(m.data))
	for i := range data {
		data[i] = T(m.data[i%len(m.data)])
	}
	return engine.Matrices(data, count, m.rows, m.cols)
}

func sharedOf[T engine.Float](m matrix) engine.Batch[T] {
	return engine.SharedMatrix(copiesOf[T](m).At(0), m.rows, m.cols)
}

func (s *suite[T]) requireResidual(t *rapid.T, a, x, y matrix) {
	residual := operator(a.exactTimes).residual(x.data, y.data)
	require.LessOrEqual(t, residual.norm(), s.tolerance(a.rows)/8*a.norm()*x.norm(), "‖y − Ax‖")
}

func (s *suite[T]) factorMultipliesBack(t *rapid.T, of spectrum) {
	a, y := of.definite(), signed(of.Rand, of.n, 1)
	var f engine.Cholesky[T]
	var out engine.Solution[T]
	require.NoError(t, s.engine.Cholesky(t.Context(), &f, copiesOf[T](a)))
	require.Empty(t, departure(memberOf(f.L, 0).gram(), a, s.tolerance(of.n)/4*a.largest()), "LLᵀ")
	require.NoError(t, s.engine.CholeskySolve(t.Context(), &out, f, sharedOf[T](y)))
	s.requireResidual(t, a, memberOf(out.X, 0), y)
}

func (s *suite[T]) residualIsRounding(t *rapid.T, of spectrum) {
	a, y := of.between(of.orthogonal(), of.orthogonal()), signed(of.Rand, of.n, 1)
	var out engine.Solution[T]
	require.NoError(t, s.engine.SolveGeneral(t.Context(), &out, copiesOf[T](a), sharedOf[T](y)))
	s.requireResidual(t, a, memberOf(out.X, 0), y)
}

// downdateMultipliesBack removes nearly all that a matrix has in some directions.
func (s *suite[T]) downdateMultipliesBack(t *rapid.T, of spectrum) {
	minus := signed(of.Rand, of.n, 1+of.IntN(3)).scaled(math.Sqrt(of.scale / float64(of.n)))
	l := of.definite().plus(minus.gram()).cholesky()
	var f engine.Cholesky[T]
	require.NoError(t, s.engine.CholeskyUpdate(t.Context(), &f, engine.Cholesky[T]{L: copiesOf[T](l)}, engine.Batch[T]{}, sharedOf[T](minus)))
	before := l.gram()
	require.Empty(t, departure(memberOf(f.L, 0).gram(), before.minus(minus.gram()), s.tolerance(of.n)/2*before.largest()), "LLᵀ")
}
