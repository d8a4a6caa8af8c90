package jit

import (
	"slices"
	"unsafe"

	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/cpu/internal/jit/executable"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A Thread runs tiles of one job.
type Thread[T program.Float] struct {
	code    *Code
	job     *run.Job // which keeps alive what bases point to
	watch   team.Watch
	sampler Sampler[T]

	args     executable.Arguments
	frame    []T
	statuses []T // the start of the frame
	bases    []uintptr
	members  []int // of some tiles, and of those that they prefetch
}

// listedMembers is about how many members are listed at a time.
const listedMembers = 1024

// Start prepares to run the machine's job, whose shared steps are done.
func (t *Thread[T]) Start(code *Code, machine *interp.Machine[T]) {
	t.code, t.job, t.watch = code, machine.Job, machine.Watch
	t.frame = memory.Grown(t.frame, code.frameBytes/int(unsafe.Sizeof(T(0))))
	t.statuses, t.bases = t.frame[:code.members], t.bases[:0]
	clear(t.statuses)
	for i := range code.windows {
		data := t.frame
		if w := &code.windows[i]; w.kind == operand || w.kind == shared {
			data = machine.Data(w.buffer, 0)
		}
		t.bases = append(t.bases, uintptr(unsafe.Pointer(&data[0])))
	}
	t.args.Frame, t.args.Constants = unsafe.Pointer(&t.frame[0]), unsafe.Pointer(&code.constants[0])
	t.args.Bases = unsafe.SliceData(t.bases)
}

// Finish lets go of the job and the code, and counts the thread's own memory.
func (t *Thread[T]) Finish(tally *memory.Tally) {
	memory.Count(tally, &t.frame)
	t.code, t.job, t.args, t.statuses = nil, nil, executable.Arguments{}, nil
}

// Run runs the job's members from first up to end, which is whole tiles or the job's end.
// It returns how many failed.
func (t *Thread[T]) Run(first, end int) (failed int) {
	tile := t.code.members
	for first < end {
		tiles := min(listedMembers/tile, (end-first+tile-1)/tile)
		listed := t.list(first, tiles*tile+t.code.ahead)
		for range tiles {
			if t.args.Members = &listed[0]; len(t.code.draws) > 0 {
				t.draw(listed[:tile])
			}
			if !t.run(t.code.calls, 0) && t.watch.Stop(0) {
				return failed
			}
			failed += t.record(listed[:min(tile, end-first)])
			first, listed = first+tile, listed[tile:]
		}
	}
	return failed
}

// list returns n members from the first. Beyond the job's end, it repeats the last.
func (t *Thread[T]) list(first, n int) []int {
	t.members = slices.Grow(t.members[:0], n)[:n]
	job, last := t.job, t.job.Len()-1
	for i := range t.members {
		t.members[i] = job.Member(min(first+i, last))
	}
	return t.members
}

func (t *Thread[T]) draw(members []int) {
	t.sampler.code = t.code.normals
	t.sampler.start(t.frame, t.job.Seed)
	for _, d := range t.code.draws {
		even := d.offset / int(unsafe.Sizeof(T(0)))
		t.sampler.request(t.job.First, members, d.stream, d.pair, even, even+len(members))
	}
	t.sampler.finish()
}

// run reports whether it got to the end: it gives up when the job is cancelled, or every lane has failed.
func (t *Thread[T]) run(calls []call, depth int) bool {
	for _, c := range calls {
		if c.loop != nil {
			if !t.loop(c.loop, depth) {
				return false
			}
			continue
		}
		r := &t.code.routines[c.routine]
		if t.watch.Stop(1 + r.length/8) {
			return false
		}
		t.code.executable.Call(r.offset, &t.args)
	}
	return true
}

func (t *Thread[T]) loop(l *loop, depth int) bool {
	turn := 0
	for ; turn < l.count && slices.Contains(t.statuses, 0) && t.run(l.body, depth+1); turn++ {
		t.move(l, depth, 1)
	}
	t.move(l, depth, -turn)
	return turn == l.count
}

func (t *Thread[T]) move(l *loop, depth, turns int) {
	for _, w := range l.moving {
		t.bases[w] += uintptr(turns * t.code.windows[w].moves[depth])
	}
}

// record hands the job the statuses of a tile's members, and clears them for the next.
func (t *Thread[T]) record(members []int) (failed int) {
	for lane, member := range members {
		if status := t.statuses[lane]; status != 0 {
			t.job.Status[member] = program.Status(status)
			failed++
		}
	}
	if failed > 0 {
		clear(t.statuses)
	}
	return failed
}
