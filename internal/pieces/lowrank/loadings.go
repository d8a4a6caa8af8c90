// Package lowrank writes the steps that solve with M = Z + UPᵀ, where U and P are n×m,
// without forming M.
package lowrank

import "github.com/schur/schur/internal/program"

// panelEntries is about how much of a tall matrix is worked on at a time. It bounds the
// workspace, and lets a panel that has been read once stay in the last-level cache.
const panelEntries = 1 << 20

// Loadings is a tall matrix that is made a panel of rows at a time.
type Loadings struct {
	N, M int
	Rows func(program.Span) program.Value
}

// Columns returns u as loadings.
func Columns(u program.Value) Loadings { return Loadings{u.Height(), u.Width(), u.Rows} }

// Mixed returns u·c as loadings. Unless the product is small, it is never held whole.
func Mixed(u, c program.Value) Loadings {
	return Computed(u.Height(), c.Width(), func(s program.Span) program.Value { return u.Rows(s).Times(c) })
}

// Computed returns n×m loadings that are made once if they are small, and else at each use.
func Computed(n, m int, rows func(program.Span) program.Value) Loadings {
	l := Loadings{n, m, rows}
	if l.N <= l.panelRows() {
		return Columns(l.Whole())
	}
	return l
}

// Held returns the same loadings, made once and kept.
func (l Loadings) Held(b *program.Builder) Loadings {
	if l.N <= l.panelRows() {
		return l
	}
	u := b.Blank(l.N, l.M)
	l.Panels(b, func(rows program.Span, panel program.Value) { u.Rows(rows).Set(panel) })
	return Columns(u)
}

// Whole returns all the rows.
func (l Loadings) Whole() program.Value { return l.Rows(program.Range(0, l.N)) }

func (l Loadings) panelRows() int { return max(1, panelEntries/256/max(16, l.M)) * 256 }

// Panels runs body on each panel of rows.
func (l Loadings) Panels(b *program.Builder, body func(rows program.Span, panel program.Value)) {
	b.Panels(l.N, l.panelRows(), func(rows program.Span) { body(rows, l.Rows(rows)) })
}

// Draws returns count rows drawn from N(0, diag(z) + UUᵀ), where z is a column or a scalar.
func Draws(z program.Value, u Loadings, count int) program.Value {
	b := z.Builder()
	z.Neg().RequireAtMost(0, program.NotPositiveDefinite)
	return b.Normal(count, u.N).Mul(z.Sqrt().T()).PlusProduct(b.Normal(count, u.M), u.Whole().T())
}
