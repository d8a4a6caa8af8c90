package cuda

import (
	"cmp"

	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

func (s *storage) Gather(from run.Listed) error {
	return s.exchange(from, func(c *chunk, own, larger codegen.Operand) {
		c.entrywise(codegen.Pick, codegen.Arguments{}, own, larger)
	})
}

func (s *storage) Scatter(to run.Listed) error {
	return s.exchange(to, func(c *chunk, own, larger codegen.Operand) {
		c.entrywise(codegen.Place, codegen.Arguments{}, larger, own)
	})
}

// exchange uploads the list, and waits for the one kernel that launch queues. No member crosses the bus.
func (s *storage) exchange(list run.Listed, launch func(c *chunk, own, larger codegen.Operand)) error {
	b, larger, count := s.backend, list.Storage.(*storage), len(list.Members)
	return s.use(count*list.Entries*list.Element.Bytes(), func() error {
		if err := larger.holds(0); err != nil || count == 0 || list.Entries == 0 {
			return err
		}
		copying := &execution{plan: &plan{backend: b, program: &program.Program{Element: list.Element}}}
		c := &chunk{execution: copying, lane: b.lanes[0], count: count, batch: codegen.Batch{Count: int64(count)}}
		c.uploadIndices(list.Members)
		launch(c, dense(s.address, 1, list.Entries), dense(larger.address, 1, list.Entries))
		c.release(0)
		return cmp.Or(c.err, c.lane.wait())
	})
}
