package program

// A Step applies one primitive. No view of a step is empty. A view that it writes repeats
// no entry and overlaps no other, except that a Map may write the very view that it reads.
type Step struct {
	Op  Op
	Out []View
	In  []View

	Part      Part      // Copy, Map, Product, Distance
	Func      Func      // Map
	Reduction Reduction // Reduce
	Sign      int       // Product
	Upper     bool      // Solve
	Unit      bool      // Solve
	Finite    bool      // Copy
	Bound     float64   // Check
	Status    Status    // Check
	Count     int       // Loop, Normal
	Body      []Step    // Loop
}

// Op names a primitive. Views may have any strides, zero included, unless they are
// said to be plain (see [View.Plain]); a plain result is also never transposed.
// Indices are whole numbers held as elements.
//
// After a member has failed, its values mean nothing but its steps may still run,
// so no step may fault or hang on NaN, and an index out of range counts as 0.
type Op uint8

const (
	// Copy sets Out[0] to In[0]. With Finite, a member fails with NotFinite if it
	// copies a NaN or an infinity.
	Copy Op = iota
	// Map sets each entry of Out[0] to Func of that entry of In[0], In[1], ….
	Map
	// Reduce sets row i of the column Out[0] to the Reduction of row i of In[0].
	Reduce
	// Product forms P = In[0]·diag(In[2])·In[1], where the column In[2] is optional.
	// It sets Out[0] to P if Sign is 0, and else adds Sign·P, with Sign = ±1. Out[0],
	// In[0] and In[1] are plain. Long float32 sums are split, so that no more than a
	// few hundred terms go straight into one accumulator.
	Product
	// Distance sets entry (i, j) of Out[0] to Σₖ((aᵢₖ − bₖⱼ)·wₖ)², where a, b and w are
	// In[0], In[1] and In[2], shaped as for Product.
	Distance
	// Cholesky replaces the lower triangle of the plain Out[0] by L, with LLᵀ = A, and
	// the rest by anything. It sets the scalar Out[1] to the pivot loss maxⱼ aⱼⱼ/lⱼⱼ²,
	// or to NaN or +∞ if a pivot lⱼⱼ² or its reciprocal is not positive and finite.
	Cholesky
	// Solve replaces the plain Out[0] by T⁻¹·Out[0], where T is the lower triangle of the
	// plain In[0], or with Upper the upper one. With Unit, T's diagonal is taken as 1.
	Solve
	// LU replaces the plain, square Out[0] by L (below the diagonal) and U, with partial
	// pivoting: row i of LU is row Out[1][i] of A. The scalar Out[2] is the sign of that
	// permutation. A zero pivot is left in place, and is no error.
	LU
	// Gather sets row i of Out[0] to row In[1][i] of In[0].
	Gather
	// Scatter sets row In[1][i] of Out[0] to row i of In[0]. The indices are distinct.
	Scatter
	// Smallest sets the column Out[0] to the indices of the least entries of the column
	// In[0], least first. A tie goes to the lower index, and NaN counts as +∞.
	Smallest
	// Normal sets entry (i, j) of Out[0] to Draw(seed, member, Count, i·cols + j).
	// It never stands in a loop.
	Normal
	// Check fails the member with Status unless the scalar In[0] ≤ Bound, so NaN fails.
	// A member keeps the status of its first failure.
	Check
	// Loop runs Body Count times. Views in it move as [View.Moves] says.
	Loop
)

func (o Op) String() string {
	names := [...]string{
		Copy: "Copy", Map: "Map", Reduce: "Reduce", Product: "Product", Distance: "Distance", Cholesky: "Cholesky", Solve: "Solve",
		LU: "LU", Gather: "Gather", Scatter: "Scatter", Smallest: "Smallest", Normal: "Normal", Check: "Check", Loop: "Loop",
	}
	if int(o) >= len(names) {
		return "a step"
	}
	return names[o]
}

// Part says which entries of a square result a step writes.
type Part uint8

// The last two are for Copy alone, and read only the lower triangle.
const (
	Full      Part = iota
	Lower          // the lower triangle; the other entries may become anything
	ZeroAbove      // the lower triangle, and zeros above it
	Mirror         // the lower triangle, and its transpose above it
)

// Func is a function that Map applies to entries a, b and c.
type Func uint8

// Those that return a truth value give 1 or 0.
const (
	Neg    Func = iota // −a
	Abs                // |a|
	Sqrt               // √a
	Exp                // exp(a − b), since a covariance function needs the subtraction and gets it for free
	Log                // ln a
	Erfcx              // exp(a²)·erfc(a)
	Binade             // the greatest power of two not above |a|; 0 for a subnormal, +∞ for NaN
	Add                // a + b
	Sub                // a − b
	Mul                // a·b
	Div                // a/b
	Max                // the greater, or NaN if either is
	Min                // the lesser, or NaN if either is
	Less               // a < b
	Equal              // a = b
	MulAdd             // a·b + c
	Select             // b if a ≠ 0, else c
)

// Reduction is a way for Reduce to combine a row.
type Reduction uint8

// Greatest and Least give NaN if any entry is NaN.
const (
	Sum      Reduction = iota
	Dot                // Σ aⱼbⱼ, with b from In[1]
	SumLog             // Σ ln|aⱼ|
	Multiply           // Π aⱼ
	Greatest
	Least
)

// InPlace reports whether the step depends on what Out[0] held.
func (s *Step) InPlace() bool {
	return s.Op == Cholesky || s.Op == Solve || s.Op == LU || s.Op == Scatter || s.Sign != 0
}

// Walk visits every step in order, a loop before its body.
func Walk(steps []Step, visit func(*Step)) {
	for i := range steps {
		visit(&steps[i])
		Walk(steps[i].Body, visit)
	}
}

// Views visits each view that the step reads, and then each that it writes.
func (s *Step) Views(visit func(*View)) {
	for i := range s.In {
		visit(&s.In[i])
	}
	for i := range s.Out {
		visit(&s.Out[i])
	}
}
