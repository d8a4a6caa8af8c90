package gaps

import "github.com/schur/schur/internal/program"

// A Mask says which entries of a vector were observed. It masks by selecting, so that a
// NaN in a gap does no harm. A complete one adds no steps.
type Mask struct {
	seen     program.Value
	complete bool
}

// Complete returns the mask of n entries without gaps.
func Complete(b *program.Builder, n int) Mask { return Mask{b.Const(1).Repeated(n, 1), true} }

// Where returns the mask that has gaps where the column seen is 0, and else is 1.
func Where(seen program.Value) Mask { return Mask{seen: seen} }

// Of returns the mask that has gaps where the column y is NaN.
func Of(y program.Value) Mask { return Where(y.Equal(y)) }

func (m Mask) constant(x float64) program.Value { return m.seen.Builder().Const(x) }

// Seen returns 1 for each observed entry and 0 for each gap.
func (m Mask) Seen() program.Value { return m.seen }

// Rows returns the mask of some entries.
func (m Mask) Rows(s program.Span) Mask { return Mask{m.seen.Rows(s), m.complete} }

// Opposite returns the mask that observes exactly the gaps.
func (m Mask) Opposite() Mask { return Where(m.constant(1).Sub(m.seen)) }

// Count returns the number of observed entries.
func (m Mask) Count() program.Value {
	if m.complete {
		return m.constant(float64(m.seen.Height()))
	}
	return m.seen.Sum()
}

// Choose returns the rows of observed, but those of otherwise at the gaps.
func (m Mask) Choose(observed, otherwise program.Value) program.Value {
	if m.complete {
		return observed
	}
	return m.seen.Select(observed, otherwise)
}

// Keep returns v with zeros in the rows of the gaps.
func (m Mask) Keep(v program.Value) program.Value { return m.Choose(v, m.constant(0)) }

// Noise returns variances with 1 at the gaps, which adds nothing to a log-determinant.
func (m Mask) Noise(variances program.Value) program.Value { return m.Choose(variances, m.constant(1)) }

// Average returns the mean of the observed entries of a column, or 0 if there are none.
func (m Mask) Average(v program.Value) program.Value {
	return m.Keep(v).Repeated(m.seen.Dims()).Sum().Div(m.Count().Max(m.constant(1)))
}

// Block returns s with zeros in the rows and columns of the gaps.
func (m Mask) Block(s program.Symmetric) program.Symmetric {
	if m.complete {
		return s
	}
	return program.SymmetricProduct(m.seen, m.seen.T()).Map(program.Select, s.Lower(), m.constant(0))
}

// Covariance is Block with 1 on the diagonal at the gaps: it factors and solves as its
// observed block would alone.
func (m Mask) Covariance(s program.Symmetric) program.Symmetric {
	block := m.Block(s)
	if !m.complete {
		block.Diagonal().Set(m.Noise(block.Diagonal()))
	}
	return block
}
