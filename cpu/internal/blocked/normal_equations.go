package blocked

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/internal/program"
)

var _ interp.PairKernels[float64] = (*Kernels[float64])(nil)

// NormalEquations adds UᵀWU to the lower triangle of gram and UᵀWY to projection, in one pass
// over a tall U. Each layer of rows is packed once, as √W·U, and serves as both operands.
// It reports false, having done nothing, if the shapes do not suit or a weight has no finite root.
func (k *Kernels[T]) NormalEquations(gram, projection, u, y, weights matrix[T]) bool {
	n, m := u.Rows, u.Cols
	if u.ColStride != 1 || m <= fewRows || m*m > smallResult || n < 4*m || y.Cols > m {
		return false
	}
	p := product[T]{a: y.T(), b: u, wanted: lower, sign: 1}
	if weights.Rows > 0 {
		roots := k.temporary(forRoots, 1, n).T()
		if k.Map(program.Sqrt, program.Full, roots, []matrix[T]{weights}); !k.Finite(roots) {
			return false
		}
		p.weights = roots
	}
	if byColumns(&gram) {
		gram, p.wanted = gram.T(), upper
	}
	both := k.sumInParts(m+y.Cols, m, n, n*m*m, func(k *Kernels[T], sum matrix[T], first, depth int) {
		q := k.terms(p, first, depth)
		q.c = sum
		k.normalLayers(&q)
	})
	k.apply(program.Add, gram, gram, both.Block(0, 0, m, m))
	k.apply(program.Add, projection.T(), projection.T(), both.Block(m, 0, y.Cols, m))
	return true
}

// normalLayers sets C to the wanted triangle of SᵀS and below it A·D·S, where S = D·B and D holds the weights.
func (k *Kernels[T]) normalLayers(p *product[T]) {
	m, strip := p.b.Cols, k.strip()
	for first, depth := range abi.Pieces(p.b.Rows, k.depth(p)) {
		if k.team.Cancelled() {
			return
		}
		k.prefetchRows(&p.b, first, first+depth)
		layer := k.terms(*p, first, depth)
		layer.keep = first > 0
		s := k.packCopy(&layer, 0, m, p.weights.Rows > 0)
		k.weighRows(&layer)
		for row, offset := 0, 0; row < m; row, offset = row+strip, offset+s.stripStride {
			transposed := matrix[T]{Data: s.data[offset:], Rows: min(strip, m-row), Cols: depth, RowStride: 1, ColStride: s.rowStride}
			k.multiplyRows(&layer, &transposed, &s, row)
		}
		layer.wanted = full
		k.multiplyRows(&layer, &layer.a, &s, m)
	}
}
