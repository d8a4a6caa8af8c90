package unroll

import (
	"slices"

	"github.com/schur/schur/internal/program"
)

// Unhoisted returns a program in which each member does the shared steps for itself.
// For a few members that is quicker than to run them in some other way first.
func Unhoisted(p *program.Program) *program.Program {
	whole := *p
	whole.Shared, whole.Member, whole.Buffers = nil, p.Unhoisted, slices.Clone(p.Buffers)
	for i, b := range whole.Buffers {
		whole.Buffers[i].Shared = b.Shared && b.Role != program.Temporary
	}
	return &whole
}

// SharedBuffers lists the shared buffers that members read in the same places at each turn
// of the loops that stay. Their zeros and ones are worth making [Options.Known].
func (o Options) SharedBuffers(p *program.Program) []int {
	var buffers []int
	var look func(steps []program.Step, depth int)
	look = func(steps []program.Step, depth int) {
		for i := range steps {
			if s := &steps[i]; o.keeps(s) {
				look(s.Body, depth+1)
			} else {
				look(s.Body, depth)
			}
			for _, v := range steps[i].In {
				if b := p.Buffers[v.Buffer]; b.Shared && b.Role != program.Constant && !window(v, depth).Moving() {
					buffers = append(buffers, v.Buffer)
				}
			}
		}
	}
	look(p.Member, 0)
	slices.Sort(buffers)
	return slices.Compact(buffers)
}
