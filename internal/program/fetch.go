package program

import "slices"

// WithFetches returns the program for a backend that works in a fast memory of its own.
// Its member steps read a batched input only by a Copy of an upright block (Full, or
// Lower for a triangle) to the whole of a temporary. An input of at most wholeLimit
// entries is fetched once; a larger one is fetched in the blocks that steps use.
func (p *Program) WithFetches(wholeLimit int) *Program {
	fetching := *p
	fetching.Buffers = slices.Clone(p.Buffers)
	s := fetcher{program: &fetching, wholeLimit: wholeLimit}
	for _, step := range p.Member {
		step = s.redirect(step, &s.top)
		s.top.steps = append(s.top.steps, step)
	}
	fetching.Member = fetching.coalesce(s.top.steps)
	fetching.validate()
	return &fetching
}

type fetcher struct {
	program    *Program
	wholeLimit int
	top        scope
}

// A scope is a list of steps, and those among them that fetch an input.
type scope struct{ steps, fetches []Step }

// redirect returns step reading temporaries, whose fetches it adds to the scope or, if
// they do not move, ahead of all loops.
func (s *fetcher) redirect(step Step, in *scope) Step {
	step.In, step.Out = slices.Clone(step.In), slices.Clone(step.Out)
	for i, v := range step.In {
		if b := s.program.Buffers[v.Buffer]; b.Role == Input && !b.Shared {
			step.In[i] = s.fetched(v, in)
		}
	}
	var body scope
	for _, inner := range step.Body {
		inner = s.redirect(inner, &body)
		body.steps = append(body.steps, inner)
	}
	step.Body = body.steps
	return step
}

func (s *fetcher) fetched(v View, in *scope) View {
	input, block := s.program.Buffers[v.Buffer], v.bounds()
	if input.Lower || input.Size() <= s.wholeLimit {
		block = whole(v.Buffer, input)
	}
	if !block.Moving() {
		in = &s.top
	}
	i := slices.IndexFunc(in.fetches, func(f Step) bool { return f.In[0].holds(block) })
	if i < 0 {
		i = len(in.fetches)
		temporary := Buffer{Rows: block.Rows, Cols: block.Cols}
		fetch := Step{Op: Copy, Out: []View{whole(len(s.program.Buffers), temporary)}, In: []View{block}}
		if input.Lower {
			fetch.Part = Lower
		}
		s.program.Buffers = append(s.program.Buffers, temporary)
		in.steps, in.fetches = append(in.steps, fetch), append(in.fetches, fetch)
	}
	fetch := in.fetches[i]
	v.Buffer, v.Origin = fetch.Out[0].Buffer, v.Origin.plus(-1, fetch.In[0].Origin)
	if block.Moving() {
		v.Moves = [MaxDepth]Point{}
	}
	return v
}
