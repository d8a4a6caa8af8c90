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
// wherever the original is not needed again. Then it lets each Map overwrite an operand
// that is not needed again either, which keeps a chain of them in one place in the cache.
func (p *Program) coalesce(steps []Step) []Step {
	lives := lifetimes(steps, len(p.Buffers))
	merge := func(born, spent View) {
		lives[spent.Buffer].last = lives[born.Buffer].last
		rename(steps, born.Buffer, spent.Buffer)
	}
	removed := map[*Step]bool{}
	numbered(steps, 0, func(s, before *Step, position int) {
		switch {
		case s.Op != Copy || s.Part > Lower || !p.spent(s.In[0], s.Out[0], lives, position):
		case p.born(s.Out[0], lives, position):
			merge(s.Out[0], s.In[0])
			removed[s] = true
		case before != nil && lives[s.In[0].Buffer].first == position-1 && canWriteDirectly(before, s):
			before.Out[0] = s.Out[0]
			removed[s] = true
		}
	})
	for s := range removed {
		s.Out = nil
	}
	steps = filter(steps, func(s *Step) bool { return s.Op != Copy || s.Out != nil })

	lives = lifetimes(steps, len(p.Buffers))
	numbered(steps, 0, func(s, _ *Step, position int) {
		for _, v := range s.In {
			if s.Op == Map && p.born(s.Out[0], lives, position) && p.spent(v, s.Out[0], lives, position) && readsOnlyAs(s, v) {
				merge(s.Out[0], v)
				return
			}
		}
	})
	return steps
}

func (p *Program) isWhole(v View) bool { return v == whole(v.Buffer, p.Buffers[v.Buffer]) }

// born reports whether v is all of a buffer that the step at position is the first to need.
func (p *Program) born(v View, lives []lifetime, position int) bool {
	return p.isWhole(v) && lives[v.Buffer].first == position
}

// spent reports whether v is all of a temporary like heir's, which the step at position is the last to need.
func (p *Program) spent(v, heir View, lives []lifetime, position int) bool {
	from, to := p.Buffers[v.Buffer], p.Buffers[heir.Buffer]
	return from.Role == Temporary && to.Role == Temporary && from.Shared == to.Shared &&
		p.isWhole(v) && lives[v.Buffer].last == position
}

// readsOnlyAs reports whether s reads v's buffer through no other view.
func readsOnlyAs(s *Step, v View) bool {
	return !slices.ContainsFunc(s.In, func(w View) bool { return w.Buffer == v.Buffer && w != v })
}

// canWriteDirectly reports whether the Map that made a copy's source could write the copy's result.
func canWriteDirectly(maker, move *Step) bool {
	return maker.Op == Map && maker.Part == move.Part && maker.Out[0] == move.In[0] && readsOnlyAs(maker, move.Out[0])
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
