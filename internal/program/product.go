package program

// plain returns v as a view that BLAS could take.
func (v Value) plain() Value {
	if v.view.Plain() {
		return v
	}
	return v.Clone()
}

// contract emits a Product or Distance of a and b into v, with at most one column of weights.
func (v Value) contract(step Step, a, b Value, weights ...Value) Value {
	must(a.Width() == b.Height() && a.Height() == v.Height() && b.Width() == v.Width(),
		"%d×%d times %d×%d into %d×%d", a.Height(), a.Width(), b.Height(), b.Width(), v.Height(), v.Width())
	must(v.view.Plain() && v.view.Buffer != a.view.Buffer && v.view.Buffer != b.view.Buffer,
		"a product needs a block of its own")
	switch {
	case !v.view.Upright():
		v.T().contract(step, b.T(), a.T(), weights...)
	case a.Width() > 0:
		step.Out, step.In = []View{v.view}, []View{a.plain().view, b.plain().view}
		for _, w := range weights {
			must(w.view.Buffer != v.view.Buffer, "a product cannot change its own weights")
			step.In = append(step.In, w.Repeated(a.Width(), 1).view)
		}
		v.b.emit(step)
	case step.Sign == 0:
		v.Set(v.b.Const(0))
	}
	return v
}

// Times returns the matrix product v·w, or v·diag(weights)·w.
func (v Value) Times(w Value, weights ...Value) Value {
	return v.b.Blank(v.Height(), w.Width()).contract(Step{Op: Product}, v, w, weights...)
}

// AddProduct adds a·b, or a·diag(weights)·b, to the variable v.
func (v Value) AddProduct(a, b Value, weights ...Value) {
	v.contract(Step{Op: Product, Sign: 1}, a, b, weights...)
}

// SubtractProduct subtracts a·b from the variable v.
func (v Value) SubtractProduct(a, b Value) { v.contract(Step{Op: Product, Sign: -1}, a, b) }

// PlusProduct returns v + a·b, with v repeated if need be.
func (v Value) PlusProduct(a, b Value) Value {
	sum := v.Repeated(a.Height(), b.Width()).Clone()
	sum.AddProduct(a, b)
	return sum
}

// MinusProduct returns v − a·b, with v repeated if need be.
func (v Value) MinusProduct(a, b Value) Value {
	difference := v.Repeated(a.Height(), b.Width()).Clone()
	difference.SubtractProduct(a, b)
	return difference
}

// Distances returns Σₖ((vᵢₖ − wⱼₖ)·scaleₖ)² for each row i of v and row j of w.
func (v Value) Distances(w, scale Value) Value {
	return v.b.Blank(v.Height(), w.Height()).contract(Step{Op: Distance}, v, w.T(), scale)
}

// SelfDistances returns v.Distances(v, scale) at half the cost.
func (v Value) SelfDistances(scale Value) Symmetric {
	return Symmetric{v.b.Blank(v.Height(), v.Height()).contract(Step{Op: Distance, Part: Lower}, v, v.T(), scale)}
}
