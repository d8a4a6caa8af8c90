package program

import (
	"cmp"
	"slices"
)

// A lifetime runs from the first step that needs a buffer to the last. Steps are
// numbered as Walk visits them, and the end of a loop counts as one too.
type lifetime struct{ first, last int }

func (l lifetime) meets(m lifetime) bool { return l.first <= m.last && m.first <= l.last }

// length returns how many numbers the steps take.
func length(steps []Step) int {
	n := 0
	Walk(steps, func(s *Step) {
		if n++; s.Op == Loop {
			n++
		}
	})
	return n
}

// numbered visits each step with its number and the step before it in its list, if any.
// A loop is visited after its body.
func numbered(steps []Step, position int, visit func(s, before *Step, position int)) {
	var before *Step
	for i := range steps {
		numbered(steps[i].Body, position+1, visit)
		visit(&steps[i], before, position)
		before, position = &steps[i], position+length(steps[i:i+1])
	}
}

// lifetimes finds when each buffer is needed: never, if last < first. One that is
// used both inside and outside a loop is needed throughout the loop.
func lifetimes(steps []Step, buffers int) []lifetime {
	lives := slices.Repeat([]lifetime{{first: length(steps), last: -1}}, buffers)
	var loops []lifetime // inner ones first
	numbered(steps, 0, func(s, _ *Step, position int) {
		s.Views(func(v *View) { lives[v.Buffer] = lifetime{min(lives[v.Buffer].first, position), position} })
		if s.Op == Loop {
			loops = append(loops, lifetime{position, position + length(s.Body) + 1})
		}
	})
	for _, loop := range loops {
		for i, life := range lives {
			if life.meets(loop) && (life.first < loop.first || life.last > loop.last) {
				lives[i] = lifetime{min(life.first, loop.first), max(life.last, loop.last)}
			}
		}
	}
	return lives
}

// A Workspace places temporaries in one block of memory, in the caller's units.
type Workspace struct {
	Offsets []int // by buffer
	Size    int
}

// Arrange places the shared temporaries in one workspace and a member's in another,
// so that those never needed at the same time use the same memory. The function
// size says how much room a buffer takes; every offset is a sum of such sizes.
func (p *Program) Arrange(size func(buffer int) int) (shared, member Workspace) {
	lives := lifetimes(slices.Concat(p.Shared, p.Member), len(p.Buffers))
	return p.firstFit(true, lives, size), p.firstFit(false, lives, size)
}

func (p *Program) firstFit(shared bool, lives []lifetime, size func(int) int) Workspace {
	type place struct{ buffer, start, end int }
	var wanted, placed []place
	for i, b := range p.Buffers {
		if b.Role == Temporary && b.Shared == shared && lives[i].last >= 0 {
			wanted = append(wanted, place{buffer: i, end: size(i)})
		}
	}
	slices.SortStableFunc(wanted, func(a, b place) int { return cmp.Compare(b.end, a.end) })

	w := Workspace{Offsets: make([]int, len(p.Buffers))}
	for _, next := range wanted {
		for _, other := range placed { // in order of start
			if lives[other.buffer].meets(lives[next.buffer]) && other.start < next.end && next.start < other.end {
				next.start, next.end = other.end, other.end+next.end-next.start
			}
		}
		at, _ := slices.BinarySearchFunc(placed, next, func(a, b place) int { return cmp.Compare(a.start, b.start) })
		placed = slices.Insert(placed, at, next)
		w.Offsets[next.buffer], w.Size = next.start, max(w.Size, next.end)
	}
	return w
}
