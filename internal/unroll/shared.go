package unroll

import (
	"slices"

	"github.com/schur/schur/internal/program"
)

// Unhoisted returns a program in which each member does the shared steps for itself.
// For a few members that is quicker than to run them in some other way first.
func Unhoisted(p *program.Program) *program.Program {
	whole := *p
	whole.Shared, whole.Member, whole.Buffers = nil, slices.Concat(p.Shared, p.Member), slices.Clone(p.Buffers)
	for i, b := range whole.Buffers {
		whole.Buffers[i].Shared = b.Shared && b.Role != program.Temporary
	}
	return &whole
}

// SharedFactors lists the entries of shared buffers that members multiply by, and that are
// the same at each turn of the loops. Their zeros and ones are worth making [Options.Known].
func SharedFactors(p *program.Program) []Entry {
	var entries []Entry
	listed := map[Entry]bool{}
	program.Walk(p.Member, func(s *program.Step) {
		for _, v := range s.In {
			if b := p.Buffers[v.Buffer]; s.Op != program.Product || !b.Shared || b.Role == program.Constant || v.Moving() {
				continue
			}
			for k := range v.Size() {
				at := v.Block(k/v.Cols, k%v.Cols, 1, 1).Origin
				if entry := (Entry{v.Buffer, at.Row, at.Col}); !listed[entry] {
					listed[entry], entries = true, append(entries, entry)
				}
			}
		}
	})
	return entries
}
