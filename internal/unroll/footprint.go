package unroll

// Footprint returns the length of the code that an instruction cache must hold. That is the
// whole code, or within a loop only that loop, and this is their mean over the instructions that are run.
func (c *Code) Footprint() float64 {
	var run, weighted, runInLoop float64
	turns, start := []float64{1}, 0
	for v, in := range c.Instructions {
		switch depth := len(turns) - 1; {
		case in.Op == Loop:
			if turns = append(turns, turns[depth]*float64(in.Count)); depth == 0 {
				start, runInLoop = v, 0
			}
		case in.Op == End:
			if turns = turns[:depth]; depth == 1 {
				run, weighted = run+runInLoop, weighted+runInLoop*float64(v-start-1)
			}
		case depth == 0:
			run, weighted = run+1, weighted+float64(len(c.Instructions))
		default:
			runInLoop += turns[depth]
		}
	}
	return weighted / max(run, 1)
}
