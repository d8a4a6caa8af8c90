package run

// A selection is a batch that stands for some members of a larger one. No plan knows of it: a call gathers those
// that it reads before its first stage, and scatters those that it writes after its last. Both happen where the
// larger batch lives, and touch only the selected members.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

type selection[T program.Float] struct {
	members []int

	// The larger batch.
	host   []T
	device Storage
}

// Select returns a selection of the listed members. If one does not exist, the selection reports that when it is used.
func (b Batch[T]) Select(members []int) Batch[T] {
	if !b.present {
		return b
	}
	s := &selection[T]{host: b.host, device: b.device}
	if b.selection != nil {
		*s = *b.selection
	}
	if defect := cmp.Or(b.defect, b.layout.checkMembers(members)); defect != nil {
		return Batch[T]{present: true, defect: defect, selection: s}
	}
	if b.layout.Shared {
		members = []int{0}
	}
	selected := Batch[T]{layout: b.layout, present: true, selection: s}
	if selected.layout.Count = len(members); b.selection != nil {
		s.members = pick(b.selection.members, members)
	} else {
		s.members = slices.Clone(members)
	}
	if b.reasons != nil {
		selected.reasons = pick(b.reasons, members)
	}
	return selected
}

// SelectEach turns a copy of a result into a selection of the listed members. Its first batch has one for each status.
func SelectEach[T program.Float](members []int, status *[]program.Status, batches []Output[T]) {
	switch first := batches[0].Batch.layout; {
	case first.Shared:
		*status = slices.Clone(*status)
	case len(*status) == first.Count && first.checkMembers(members) == nil:
		*status = pick(*status, members)
	default:
		*status = nil
	}
	for _, b := range batches {
		*b.Batch = b.Batch.Select(members)
	}
}

func (l Layout) checkMembers(members []int) error {
	for _, member := range members {
		if member < 0 || member >= l.Count && !l.Shared {
			return fmt.Errorf("selects member %d of a batch of %d, whose indices start at 0", member, l.Count)
		}
	}
	return nil
}

func pick[E any](from []E, indices []int) []E {
	picked := make([]E, len(indices))
	for i, index := range indices {
		picked[i] = from[index]
	}
	return picked
}

// IsSelection reports whether b is a selection.
func (b *Batch[T]) IsSelection() bool { return b.selection != nil }

// Home returns the device that holds the numbers of b or of the batch that it selects from, or nil for the host.
func (b *Batch[T]) Home() Device {
	storage := b.device
	if b.selection != nil {
		storage = b.selection.device
	}
	if storage == nil {
		return nil
	}
	return storage.Device()
}

// First returns the first members of a batch on a device, which has at least so many.
func (b Batch[T]) First(count int) Batch[T] {
	if b.layout.Count, b.reasons = count, nil; b.selection != nil {
		b.selection = &selection[T]{members: b.selection.members[:count], device: b.selection.device}
	}
	return b
}

// Member returns the numbers of one member, or nil if there is no such member on the host.
func (b *Batch[T]) Member(member int) []T {
	if b.layout.Shared {
		member = min(member, 0)
	}
	if member < 0 || member >= b.layout.Count {
		return nil
	}
	host, size := b.host, b.layout.Rows*b.layout.Cols
	if s := b.selection; s != nil {
		host, member = s.host, s.members[member]
	}
	if host == nil {
		return nil
	}
	return host[member*size:][:size:size]
}

func (b *Batch[T]) listed() Listed {
	return Listed{b.selection.device, b.selection.members, program.ElementOf[T](), b.layout.Rows * b.layout.Cols}
}

// gather copies the selected members, one after another, to memory at their home.
func (b *Batch[T]) gather(to Memory) error {
	if to.Device != nil {
		return to.Device.Gather(b.listed())
	}
	dense, larger, size := memory.Numbers[T](to.Host), b.selection.host, b.layout.Rows*b.layout.Cols
	for i, member := range b.selection.members {
		copy(dense[i*size:][:size], larger[member*size:])
	}
	return nil
}

// scatter is the reverse of gather. It also takes members from the host to a device.
func (b *Batch[T]) scatter(from Memory) error {
	if from.Device != nil {
		return from.Device.Scatter(b.listed())
	}
	dense, larger, size := memory.Numbers[T](from.Host), b.selection.host, b.layout.Rows*b.layout.Cols
	if device := b.Home(); device != nil {
		uploaded, err := OnHost(dense, b.layout).copied(device)
		if err != nil {
			return err
		}
		return errors.Join(b.scatter(uploaded.memory()), uploaded.Close())
	}
	for i, member := range b.selection.members {
		if size == 1 { // too short to repay a call of copy
			larger[member] = dense[i]
		} else {
			copy(larger[member*size:][:size], dense[i*size:])
		}
	}
	return nil
}

// gathered returns the memory in which a job finds an input.
func (c *Call[T]) gathered(ctx context.Context, in *Batch[T]) (Memory, error) {
	if in.selection == nil {
		return in.memory(), nil
	}
	room, err := c.scratchOn(ctx, in.layout, in.Home())
	if err == nil {
		err = in.gather(room)
	}
	return room, err
}

// staged returns the memory in which a job leaves the i-th result, which is bound for a selection.
// The call's other results go to the given device.
func (c *Call[T]) staged(ctx context.Context, i int, device Device) (Memory, error) {
	selected := c.Outputs[i].Batch
	if defect := c.unfitDestination(selected, &c.route.outputs[i]); defect != nil {
		return Memory{}, BadOperand("the destination of %s %v", c.Outputs[i].Name, defect)
	}
	if selected.reasons = nil; selected.Home() == nil {
		device = nil
	}
	return c.scratchOn(ctx, selected.layout, device)
}

// unfitDestination returns why a selection cannot receive a result, as the end of a sentence, or nil.
func (c *Call[T]) unfitDestination(selected *Batch[T], result *program.Buffer) error {
	switch got, home := selected.layout, selected.Home(); {
	case selected.defect != nil:
		return selected.defect
	case result.Role != program.Output:
		return errors.New("selects members, but this call has no such result, and would leave them out of date")
	case got.Shared:
		return errors.New("selects from a shared batch, whose members cannot differ")
	case got.Count != c.members.Count || got.Rows != result.Rows || got.Cols != result.Cols:
		return fmt.Errorf("selects %d members of %d×%d, but the call has %d of %d×%d", got.Count, got.Rows, got.Cols, c.members.Count, result.Rows, result.Cols)
	case home != nil && home != c.runner.backend:
		return errors.New("is in the memory of another engine")
	}
	sorted := selected.selection.members
	if w := c.workspace(); !slices.IsSorted(sorted) {
		w.sorted = append(w.sorted[:0], sorted...)
		slices.Sort(w.sorted)
		sorted = w.sorted
	}
	for i := 1; i < len(sorted); i++ {
		if sorted[i] == sorted[i-1] {
			return fmt.Errorf("selects member %d twice", sorted[i])
		}
	}
	return nil
}

// scatterOutputs moves the staged results into their selections. An update in place leaves out the members
// that failed, since their NaN would destroy the only copy of an operand.
func (c *Call[T]) scatterOutputs(someFailed bool) error {
	scatter := (*Batch[T]).scatter
	if someFailed && (c.inPlace || c.updatesInPlace()) {
		scatter = c.scatterSolved
	}
	for i, out := range c.Outputs {
		if out.Batch.selection != nil {
			if err := scatter(out.Batch, c.job.Outputs[i]); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Call[T]) updatesInPlace() bool {
	return slices.ContainsFunc(c.Outputs, func(out Output[T]) bool {
		s := out.Batch.selection
		return s != nil && c.reads(&Batch[T]{host: s.host, device: s.device})
	})
}

func (c *Call[T]) scatterSolved(selected *Batch[T], from Memory) error {
	var solved []int
	for member, status := range *c.Status {
		if status == program.Solved {
			solved = append(solved, member)
		}
	}
	selected.reasons = nil
	results := Batch[T]{layout: selected.layout, host: memory.Numbers[T](from.Host), device: from.Device, present: true}
	sound, err := results.Select(solved).copied(results.Home())
	if err != nil {
		return err
	}
	places := selected.Select(solved)
	return errors.Join(places.scatter(sound.memory()), sound.Close())
}
