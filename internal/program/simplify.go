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

// untilStable applies visit to every step until a whole pass reports no change.
func untilStable(steps []Step, visit func(*Step) (changed bool)) {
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
	untilStable(steps, func(s *Step) (changed bool) {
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
	// The result takes over the source's buffer, which then lives as long as the result would have.
	merge := func(result, source View) {
		lives[source.Buffer].last = lives[result.Buffer].last
		rename(steps, result.Buffer, source.Buffer)
	}
	removed := map[*Step]bool{}
	numbered(steps, 0, func(s, previous *Step, position int) {
		switch {
		case s.Op != Copy || s.Part > Lower || !p.isLastUse(s.In[0], s.Out[0], lives, position):
		case p.isFirstUse(s.Out[0], lives, position):
			merge(s.Out[0], s.In[0])
			removed[s] = true
		case previous != nil && lives[s.In[0].Buffer].first == position-1 && canWriteDirectly(previous, s):
			previous.Out[0] = s.Out[0]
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
			if s.Op == Map && p.isFirstUse(s.Out[0], lives, position) && p.isLastUse(v, s.Out[0], lives, position) && readsOnlyAs(s, v) {
				merge(s.Out[0], v)
				return
			}
		}
	})
	return steps
}

func (p *Program) isWhole(v View) bool { return v == whole(v.Buffer, p.Buffers[v.Buffer]) }

// isFirstUse reports whether v is all of a buffer that the step at position is the first to need.
func (p *Program) isFirstUse(v View, lives []lifetime, position int) bool {
	return p.isWhole(v) && lives[v.Buffer].first == position
}

// isLastUse reports whether v is all of a temporary like successor's, which the step at position is the last to need.
func (p *Program) isLastUse(v, successor View, lives []lifetime, position int) bool {
	from, to := p.Buffers[v.Buffer], p.Buffers[successor.Buffer]
	return from.Role == Temporary && to.Role == Temporary && from.Shared == to.Shared &&
		p.isWhole(v) && lives[v.Buffer].last == position
}

// readsOnlyAs reports whether s reads v's buffer through no other view.
func readsOnlyAs(s *Step, v View) bool {
	return !slices.ContainsFunc(s.In, func(w View) bool { return w.Buffer == v.Buffer && w != v })
}

// canWriteDirectly reports whether the Map that made a copy's source could write the copy's result.
func canWriteDirectly(producer, copying *Step) bool {
	return producer.Op == Map && producer.Part == copying.Part && producer.Out[0] == copying.In[0] && readsOnlyAs(producer, copying.Out[0])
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
