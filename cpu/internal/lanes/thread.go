package lanes

import (
	"math/bits"
	"unsafe"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// A Thread runs tiles of one job.
type Thread[T program.Float] struct {
	code    *Code[T]
	machine *interp.Machine[T]
	frame   abi.Frame
	tile    []T
	sound   int // the members of the tile that have not failed. With none, the rest of its program is skipped
}

// Start prepares to run the machine's job, whose shared steps are done.
func (t *Thread[T]) Start(code *Code[T], machine *interp.Machine[T]) {
	t.code, t.machine, t.tile = code, machine, memory.Grown(t.tile, max(1, code.Workspace()))
	t.frame.Bases, t.frame.Consecutive = t.frame.Bases[:0], false
	t.frame.Watch = machine.Watch
	for _, s := range code.slots {
		data := t.tile
		if s.buffer != tileBuffer {
			data = machine.Data(s.buffer, 0)
		}
		t.frame.Bases = append(t.frame.Bases, unsafe.Add(unsafe.Pointer(&data[0]), s.offset))
	}
}

// Finish lets go of the job's memory, and counts the thread's own.
func (t *Thread[T]) Finish(tally *memory.Tally) {
	memory.Count(tally, &t.tile)
	clear(t.frame.Bases)
	t.code, t.machine = nil, nil
}

// Run runs the job's members from first up to end, and returns how many failed.
// The spare lanes of a partial tile repeat its last member.
func (t *Thread[T]) Run(first, end int) (failed int) {
	job, members := t.machine.Job, t.frame.Members[:t.code.Members()]
	for ; first < end; first += len(members) {
		t.frame.Ahead.Restart()
		whole := job.Members == nil && first+len(members) <= end
		if t.frame.First = job.Member(first); !whole || !t.frame.Consecutive {
			for lane := range members {
				members[lane] = job.Member(min(first+lane, end-1)) - t.frame.First
			}
		}
		if t.frame.Consecutive = whole; whole && !job.Cached {
			t.prefetch(first + len(members))
		}
		t.sound = min(len(members), end-first)
		failed += t.sound
		t.run(t.code.calls)
		failed -= t.sound
	}
	return failed
}

func (t *Thread[T]) prefetch(member int) {
	if member >= t.machine.Job.Count {
		return
	}
	for i := range t.code.streams {
		s := &t.code.streams[i]
		t.frame.Ahead.Add(t.code.set, t.frame.Bases[t.code.streamSlots[i]], member*s.MemberBytes, s.Lines)
	}
}

// callWork is what a call of a kernel counts for on the watch.
const callWork = team.WorkPerLook / 128

func (t *Thread[T]) run(calls []call) {
	for i := range calls {
		if t.frame.Watch.Stop(callWork) || t.sound == 0 {
			return
		}
		switch c := &calls[i]; {
		case c.loop != nil:
			t.loop(c.loop)
		case c.normal != nil:
			t.machine.Sampler.Normal(&t.frame.Watch, t.code.firstMember(&t.frame, c.normal.out), t.machine.Job.Seed,
				t.machine.Job.First+t.frame.First, t.frame.Members[:t.code.Members()], c.normal.stream)
		default:
			if c.kernel(&c.args, &t.frame); t.frame.AnyFailed != 0 {
				t.record(c.status)
			}
		}
	}
}

func (t *Thread[T]) loop(l *loop) {
	turn := 0
	for t.run(l.body); turn+1 < l.count && t.sound > 0 && !t.frame.Watch.Stop(0); t.run(l.body) {
		t.move(l, 1)
		turn++
	}
	t.move(l, -turn)
}

func (t *Thread[T]) move(l *loop, turns int) {
	for _, i := range l.slots {
		if by := t.code.slots[i].moves[l.depth]; by != 0 {
			t.frame.Bases[i] = unsafe.Add(t.frame.Bases[i], turns*by)
		}
	}
}

// record gives a status to the lanes that have just failed, unless they have one.
func (t *Thread[T]) record(status program.Status) {
	statuses := t.machine.Job.Status
	for group, failed := range t.frame.Failed[:t.code.groups] {
		for ; failed != 0; failed &= failed - 1 {
			member := t.frame.First + t.frame.Members[group*t.code.set.Lanes+bits.TrailingZeros32(failed)]
			if statuses[member] == program.Solved {
				statuses[member] = status
				t.sound--
			}
		}
	}
	t.frame.Failed, t.frame.AnyFailed = [abi.MaxGroups]uint32{}, 0
}
