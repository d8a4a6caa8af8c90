package program

// Flops returns the floating-point operations that count members take, the shared steps included.
func (p *Program) Flops(count int) float64 { return Flops(p.Shared) + float64(count)*Flops(p.Member) }

// Flops returns the floating-point operations in steps. Any step that only visits
// entries counts one for each.
func Flops(steps []Step) float64 {
	total := 0.0
	for i := range steps {
		total += steps[i].flops()
	}
	return total
}

// entries is Size for a view that may be too large to count in an int.
func (v View) entries() float64 { return float64(v.Rows) * float64(v.Cols) }

func (s *Step) flops() float64 {
	switch s.Op {
	case Loop:
		return float64(s.Count) * Flops(s.Body)
	case Reduce, Smallest, Scatter, Check:
		return float64(len(s.In)) * s.In[0].entries()
	}
	n, entries := float64(s.Out[0].Rows), s.Out[0].entries()
	if s.Part == Lower {
		entries = n * (n + 1) / 2
	}
	switch s.Op {
	case Product:
		return 2 * entries * float64(s.In[0].Cols)
	case Distance:
		return 4 * entries * float64(s.In[0].Cols)
	case Cholesky:
		return entries * n / 3
	case Solve:
		return entries * n
	case LU:
		return 2 * entries * n / 3
	case Copy, Map, Gather, Normal:
		return entries
	default:
		panic("program: unknown step")
	}
}

// Bytes returns the least that count members must read and write in memory.
func (p *Program) Bytes(count int) float64 {
	total := 0.0
	for _, b := range p.Buffers {
		if b.Role != Input && b.Role != Output {
			continue
		}
		entries := float64(b.Size())
		if b.Lower {
			entries = (entries + float64(b.Rows)) / 2
		}
		if !b.Shared {
			entries *= float64(count)
		}
		total += entries
	}
	return total * float64(p.Element.Bytes())
}
