package posterior

import (
	"math"

	"github.com/schur/schur/internal/program"
)

// A Diffuse is the part Aδ of a state of which nothing is known: δ ~ N(0, κI), with κ → ∞. A reading
// that depends on δ determines one of its directions, and so makes one column of A zero. This is
// Koopman's exact initial filter, with its P∞ held as AAᵀ so that the rank falls exactly.
//
// Whether a reading depends on δ turns on exact zeros, so every sum that cancels to rounding error becomes one.
type Diffuse struct {
	A            program.Value // may have rows below the state's, as a [Factored] may
	Undetermined program.Value // 1 for each entry of δ that is
	ignored      program.Value // the greatest dependence on δ that was too slight to use
}

// NewDiffuse returns the diffuse part of a state whose entries are diffuse where flags is 1, with rows in all.
func NewDiffuse(flags program.Value, rows int) Diffuse {
	b := flags.Builder()
	d := Diffuse{b.Zeros(rows, flags.Height()), flags.Clone(), b.Zeros(1, 1)}
	d.A.Diagonal().Set(flags)
	return d
}

// Variables lists those that later gains depend on. A nil part has none.
func (d *Diffuse) Variables() []program.Value {
	if d == nil {
		return nil
	}
	return []program.Value{d.A, d.Undetermined}
}

// residueShare is the share of its terms below which a sum is taken for rounding error.
func residueShare(b *program.Builder) float64 { return math.Pow(b.Epsilon(), 0.75) }

// ExactProduct returns a·b, with zeros for the entries that are only rounding error.
func ExactProduct(a, b program.Value) program.Value {
	return flushed(a.Times(b), a.Abs().Times(b.Abs()).Scale(residueShare(a.Builder())))
}

// A Resolution is what one reading makes of a diffuse part. If Hit is zero, so are Gain and Pivot.
type Resolution struct {
	Hit      program.Value // 1 if the reading depends on δ
	Variance program.Value // of its prediction, divided by κ
	Gain     program.Value
	Pivot    program.Value // the unit vector of the column of A that has become zero
}

// Resolve takes one reading, in O(n²) operations. With a = Aᵀh, a Householder reflection turns δ so that
// the reading depends on only one of its entries, whose column is dropped. The gain is Aa/aᵀa.
func (d Diffuse) Resolve(r Readings) Resolution {
	b, n := r.H.Builder(), r.H.Width()
	zero, state := b.Const(0), d.A.Rows(program.Range(0, n))
	terms := r.Sizes.Abs().Times(state.Abs()).T()
	a := flushed(r.H.Times(state).T(), terms.Scale(residueShare(b)))
	variance, greatest := a.ColumnDots(a), a.Abs().Greatest()
	// Using a slight dependence costs ε/share, and ignoring it costs the share. They meet at √ε.
	hit := terms.ColumnDots(terms).MulAdd(b.Const(b.Epsilon()), b.Const(b.Tiny())).Less(variance)
	d.ignored.Set(hit.Select(d.ignored, d.ignored.Max(greatest)))
	d.requireIgnoredIsSlight(hit, greatest)

	pivot := hit.Mul(lastOf(a.Abs().Equal(greatest), counting(b, n)))
	largest := a.ColumnDots(pivot)
	norm := variance.Sqrt().Mul(largest.Sign())
	gain := hit.Select(d.A.Times(a).Div(variance), zero)
	image := hit.Select(ExactProduct(d.A, pivot.MulAdd(norm, a)).Div(norm.Mul(norm.Add(largest))), zero)
	reflected := flushed(d.A.MinusProduct(image, a.T()), d.A.Abs().Scale(residueShare(b)))
	d.A.Set(pivot.T().Select(zero, reflected))
	d.Undetermined.Set(d.Undetermined.Sub(pivot))
	return Resolution{hit, variance, gain, pivot}
}

// requireIgnoredIsSlight flags the member, where the condition holds, unless ignored ≤ 4√ε·used.
func (d Diffuse) requireIgnoredIsSlight(condition, used program.Value) {
	b := used.Builder()
	excess := used.MulAdd(b.Const(-4*math.Sqrt(b.Epsilon())), d.ignored)
	condition.Select(excess, b.Const(0)).RequireAtMost(0, program.Inaccurate)
}

// Remains returns 1 if part of δ is undetermined, and else 0.
func (d Diffuse) Remains() program.Value {
	return d.Undetermined.Greatest().Max(d.A.Builder().Const(0))
}

// RequireDetermined flags the member unless all of δ is determined.
func (d Diffuse) RequireDetermined() { d.Remains().RequireAtMost(0, program.Inaccurate) }

// RequireUnambiguous flags the member if part of δ is undetermined although a reading depended on it slightly.
func (d Diffuse) RequireUnambiguous() { d.requireIgnoredIsSlight(d.Remains(), d.A.Builder().Const(0)) }

// TakeBeside is [Factored.Take] for the sum of f and the diffuse part d. The first n columns of f are
// spare: if the reading determines an entry of δ, its noise takes that entry's column. With the gain k,
//
//	C′ = (I − khᵀ)C − k·pivotᵀ  and  D′ = D + noise·pivot.
func (f Factored) TakeBeside(d Diffuse, r Readings) Innovation {
	b, state := r.H.Builder(), program.Range(0, r.H.Width())
	resolved, innovation := d.Resolve(r), r.Y.MinusProduct(r.H, f.Mean.Rows(state))
	f.Mean.AddProduct(resolved.Gain, innovation)
	f.C.Set(flushed(f.C.MinusProduct(resolved.Gain, r.H.Times(f.C.Rows(state))), f.C.Abs().Scale(b.PivotFloor(state.Len()))))
	f.C.Cols(state).SubtractProduct(resolved.Gain, resolved.Pivot.T())
	f.D.Rows(state).AddProduct(resolved.Pivot, r.Noise)

	finite := f.Take(r.unless(resolved.Hit))
	return Innovation{
		innovation, resolved.Hit.Select(resolved.Variance, finite.Variance),
		resolved.Hit.Select(b.Const(0), finite.Precision), resolved.Gain.Add(finite.Gain),
	}
}

// Limit returns the limit of finite + κ·infinite, entry by entry.
func Limit(finite, infinite program.Value) program.Value {
	return infinite.Select(infinite.Scale(math.Inf(1)), finite)
}
