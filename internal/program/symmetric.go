package program

// A Symmetric is a symmetric matrix of which only the lower triangle is held and computed.
type Symmetric struct{ lower Value }

func (s Symmetric) stored() (Value, Part) { return s.lower, Mirror }

// AsSymmetric views the symmetric matrix that has v's lower triangle.
func (v Value) AsSymmetric() Symmetric {
	must(v.Height() == v.Width(), "%d×%d is not square", v.Height(), v.Width())
	return Symmetric{v}
}

// SymmetricProduct returns a·b, or a·diag(weights)·b, which the caller knows to be symmetric.
func SymmetricProduct(a, b Value, weights ...Value) Symmetric {
	return a.b.Blank(a.Height(), b.Width()).contract(Step{Op: Product, Part: Lower}, a, b, weights...).AsSymmetric()
}

// Order returns n for an n×n matrix.
func (s Symmetric) Order() int { return s.lower.Height() }

// Lower views what is held. Above the diagonal it may be anything.
func (s Symmetric) Lower() Value { return s.lower }

// Full returns a variable with both triangles.
func (s Symmetric) Full() Value { return s.lower.copied(Mirror) }

// Clone returns a variable that holds s.
func (s Symmetric) Clone() Symmetric { return Symmetric{s.lower.copied(Lower)} }

// Diagonal views the diagonal as a column.
func (s Symmetric) Diagonal() Value { return s.lower.Diagonal() }

// Map applies f to each entry of s and of the further operands, which may repeat,
// and of which only the lower triangle counts.
func (s Symmetric) Map(f Func, operands ...Value) Symmetric {
	return Symmetric{apply(f, Lower, append([]Value{s.lower}, operands...)...)}
}

// Add returns s + t.
func (s Symmetric) Add(t Symmetric) Symmetric { return s.Map(Add, t.lower) }

// PlusDiagonal returns s + diag(d), where d is a column or a scalar.
func (s Symmetric) PlusDiagonal(d Value) Symmetric {
	sum := s.Clone()
	sum.Diagonal().Set(sum.Diagonal().Add(d))
	return sum
}

// AddProduct adds the symmetric a·b, or a·diag(weights)·b, to the variable s.
func (s Symmetric) AddProduct(a, b Value, weights ...Value) {
	must(s.lower.view.Upright(), "a symmetric variable cannot be a transpose")
	s.lower.contract(Step{Op: Product, Part: Lower, Sign: 1}, a, b, weights...)
}

// PlusProduct returns s + a·b, where a·b is symmetric.
func (s Symmetric) PlusProduct(a, b Value) Symmetric {
	sum := s.Clone()
	sum.AddProduct(a, b)
	return sum
}

// MinusProduct returns s − a·b, where a·b is symmetric.
func (s Symmetric) MinusProduct(a, b Value) Symmetric {
	return Symmetric{s.Clone().lower.contract(Step{Op: Product, Part: Lower, Sign: -1}, a, b)}
}

// Set overwrites the variable s with t.
func (s Symmetric) Set(t Symmetric) {
	must(s.lower.view.Buffer != t.lower.view.Buffer && s.Order() == t.Order(), "a symmetric variable needs a source of its own size")
	s.lower.b.emit(Step{Op: Copy, Part: Lower, Out: []View{s.lower.view}, In: []View{t.lower.view}})
}
