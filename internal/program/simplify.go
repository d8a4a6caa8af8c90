package program

import "slices"

// filter returns steps without those that keep rejects, or loops that this empties.
func filter(steps []Step, keep func(*Step) bool) []Step {
	var kept []Step
	for _, s := range steps {
		if s.Op == Loop {
			s.Body = filter(s.Body, keep)
		}
		if len(s.Body) > 0 || s.Op != Loop && keep(&s) {
			kept = append(kept, s)
		}
	}
	return kept
}

// settle applies visit to every step until a whole pass reports no change.
func settle(steps []Step, visit func(*Step) (changed bool)) {
	for again := true; again; {
		again = false
		Walk(steps, func(s *Step) { again = visit(s) || again })
	}
}

// prune drops the steps on which no output and no check depends.
func (p *Program) prune(steps []Step) []Step {
	needed := make([]bool, len(p.Buffers))
	matters := func(s *Step) bool {
		return s.Op == Check || slices.ContainsFunc(s.Out, func(v View) bool {
			return needed[v.Buffer] || p.Buffers[v.Buffer].Role == Output
		})
	}
	settle(steps, func(s *Step) (changed bool) {
		if matters(s) {
			s.Views(func(v *View) {
				changed = changed || !needed[v.Buffer]
				needed[v.Buffer] = true
			})
		}
		return changed
	})
	return filter(steps, matters)
}

// coalesce removes the copies that the builder makes so that steps can work in place,
// wherever the original is not needed again.
func (p *Program) coalesce(steps []Step) []Step {
	lives := lifetimes(steps, len(p.Buffers))
	merged := map[*Step]bool{}
	var visit func(body []Step, position int)
	visit = func(body []Step, position int) {
		for i := range body {
			s := &body[i]
			visit(s.Body, position+1)
			switch {
			case !p.spendsTemporary(s, lives, position):
			case p.isWhole(s.Out[0]) && lives[s.Out[0].Buffer].first == position:
				from, to := s.Out[0].Buffer, s.In[0].Buffer
				lives[to].last = lives[from].last
				rename(steps, from, to)
				merged[s] = true
			case i > 0 && lives[s.In[0].Buffer].first == position-1 && canWriteDirectly(&body[i-1], s):
				body[i-1].Out[0] = s.Out[0]
				merged[s] = true
			}
			position += length(body[i : i+1])
		}
	}
	visit(steps, 0)
	for s := range merged {
		s.Out = nil
	}
	return filter(steps, func(s *Step) bool { return s.Op != Copy || s.Out != nil })
}

func (p *Program) isWhole(v View) bool { return v == whole(v.Buffer, p.Buffers[v.Buffer]) }

// spendsTemporary reports whether s moves all of one temporary, for the last time, to another.
func (p *Program) spendsTemporary(s *Step, lives []lifetime, position int) bool {
	if s.Op != Copy || s.Part > Lower {
		return false
	}
	from, to := p.Buffers[s.In[0].Buffer], p.Buffers[s.Out[0].Buffer]
	return from.Role == Temporary && to.Role == Temporary && from.Shared == to.Shared &&
		p.isWhole(s.In[0]) && lives[s.In[0].Buffer].last == position
}

// canWriteDirectly reports whether the Map that made a copy's source could write the copy's result.
func canWriteDirectly(maker, move *Step) bool {
	target := move.Out[0]
	overlaps := func(v View) bool { return v.Buffer == target.Buffer && v != target }
	return maker.Op == Map && maker.Part == move.Part && maker.Out[0] == move.In[0] &&
		!slices.ContainsFunc(maker.In, overlaps)
}

func rename(steps []Step, from, to int) {
	Walk(steps, func(s *Step) {
		s.Views(func(v *View) {
			if v.Buffer == from {
				v.Buffer = to
			}
		})
	})
}
