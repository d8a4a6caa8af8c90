package workload

import (
	"github.com/schur/schur/internal/testkit/loop"
)

var (
	orders = []Size{{N: 8}, {N: 64}}
	pairs  = []Size{{8, 4}, {64, 32}}

	blocks = []operand{each("a", n, n, covariance), each("b", n, m, small), each("d", m, m, covariance)}
)

// Woodbury solves (diag(z) + UUᵀ)x = y, with U n×m.
var Woodbury = &Operation{
	Name: "woodbury", Sizes: []Size{{64, 4}, {1024, 32}, {100000, 128}}, Loop: loop.Woodbury,
	operands: []operand{each("z_diag", n, 1, variances), each("u", n, m, unitRows), each("y", n, 1, standard)},
}

var linearAlgebra = []*Operation{
	{
		Name: "cholesky", Sizes: orders,
		operands: []operand{each("a", n, n, covariance)},
	},
	{
		Name: "solve", Sizes: []Size{{N: 4}, {N: 16}, {N: 64}, {N: 256}, {N: 1024}}, Loop: loop.Solve,
		operands: []operand{each("a", n, n, covariance), each("y", n, 1, standard)},
	},
	{
		Name: "solve-general", calls: "solve", values: setting("general", true), Sizes: orders,
		operands: []operand{each("a", n, n, covariance), each("y", n, 1, standard)},
	},
	{
		Name: "cholesky-update", Sizes: []Size{{8, 1}, {64, 4}},
		operands: []operand{each("l", n, n, covariance), each("plus", n, m, unitRows)},
	},
	{
		Name: "cholesky-append", Sizes: pairs,
		operands: []operand{each("l", n, n, covariance), each("b", n, m, small), each("d", m, m, covariance)},
	},
	{
		Name: "complement", Sizes: []Size{{4, 4}, {64, 64}}, Loop: loop.Complement,
		operands: blocks,
	},
	{
		Name: "block-solve", Sizes: pairs,
		operands: append([]operand{each("y", nPlusM, 1, standard)}, blocks...),
	},
	{
		Name: "block-inverse", Sizes: pairs,
		operands: blocks,
	},
	Woodbury,
	{
		Name: "push-through", Sizes: []Size{{64, 4}, {1024, 32}},
		operands: []operand{each("u", n, m, small), each("v", n, m, small)},
	},
}
