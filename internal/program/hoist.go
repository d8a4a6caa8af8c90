package program

import (
	"math"
	"slices"
)

func (p *Program) isShared(s *Step) bool {
	shared := s.Op != Normal
	s.Views(func(v *View) { shared = shared && p.Buffers[v.Buffer].Shared })
	return shared
}

// inferSharing marks as shared each temporary that depends on nothing of a member's own.
func (p *Program) inferSharing(steps []Step) {
	for i := range p.Buffers {
		if p.Buffers[i].Role == Temporary {
			p.Buffers[i].Shared = true
		}
	}
	untilStable(steps, func(s *Step) (changed bool) {
		if !p.isShared(s) {
			for _, v := range s.Out {
				changed = changed || p.Buffers[v.Buffer].Shared
				p.Buffers[v.Buffer].Shared = false
			}
		}
		return changed
	})
}

// hoist separates the shared steps from the members'. A loop with both kinds becomes two.
func (p *Program) hoist(steps []Step) (shared, member []Step) {
	steps = p.keepHistory(steps, nil, make([]bool, len(p.Buffers)))
	return filter(steps, p.isShared), filter(steps, func(s *Step) bool { return !p.isShared(s) })
}

// keepHistory lets members read shared variables as they stood at the time, although
// all shared steps will have run by then. It records each value that is later overwritten:
// a Kalman filter with a shared covariance, for one, keeps the gain of every step.
//
// It goes backwards, and changes marks the buffers that are written later.
func (p *Program) keepHistory(steps []Step, loops []int, changes []bool) []Step {
	markWrites := func(s *Step) {
		for _, v := range s.Out {
			changes[v.Buffer] = true
		}
	}
	var reversed []Step
	for _, s := range slices.Backward(steps) {
		var records []Step
		if s.Op == Loop {
			Walk(s.Body, markWrites)
			s.Body = p.keepHistory(s.Body, append(slices.Clip(loops), s.Count), changes)
		} else if !p.isShared(&s) {
			s.In = slices.Clone(s.In)
			for i, v := range s.In {
				if p.Buffers[v.Buffer].Shared && changes[v.Buffer] {
					record := p.history(v.distinct(), loops)
					records = append(records, Step{Op: Copy, Out: []View{record}, In: []View{v.distinct()}})
					s.In[i] = record.repeated(v.Rows, v.Cols)
				}
			}
		}
		markWrites(&s)
		reversed = append(append(reversed, s), records...)
	}
	slices.Reverse(reversed)
	return reversed
}

// history returns a place for v at each turn of the loops, which have the given counts.
func (p *Program) history(v View, loops []int) View {
	record := whole(len(p.Buffers), Buffer{Rows: v.Rows, Cols: v.Cols})
	rows := v.Rows
	for depth, count := range slices.Backward(loops) {
		record.Moves[depth].Row = rows
		rows = min(rows, math.MaxInt/count) * count // what would overflow stays too large to compile
	}
	p.Buffers = append(p.Buffers, Buffer{Rows: rows, Cols: v.Cols, Shared: true})
	return record
}
