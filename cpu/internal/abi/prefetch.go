package abi

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// mostPrefetched is the most bytes to fetch ahead. What the L2 cache cannot keep waits in the L3.
const mostPrefetched = 1280 << 10

// A Stream is the cache lines that consecutive members touch in one input or output.
type Stream struct {
	Buffer, MemberBytes int
	Lines               []int32 // offsets from the first member
}

// Streams returns what to prefetch for the given number of members, and whether that is everything.
func Streams(p *program.Program, members int) (streams []Stream, all bool) {
	total, size, all := 0, p.Element.Bytes(), true
	for id, b := range p.Buffers {
		if b.Shared || b.Role == program.Temporary || b.Size() == 0 {
			continue
		}
		bytes := members * b.Size() * size
		if b.Lower {
			bytes /= 2
		}
		if total+bytes > mostPrefetched {
			all = false
			continue
		}
		total += bytes
		streams = append(streams, Stream{id, b.Size() * size, lines(b, members, size)})
	}
	return streams, all
}

func lines(b program.Buffer, members, size int) []int32 {
	var offsets []int32
	next := 0
	for row := range members * b.Rows {
		start, length := row*b.Cols*size, b.Cols*size
		if b.Lower {
			length = (row%b.Rows + 1) * size
		}
		for next = max(next, start-start%memory.Line); next < start+length; next += memory.Line {
			offsets = append(offsets, int32(next))
		}
	}
	return slices.Grow(offsets, overrun)
}

// Consecutive returns the offsets of the lines in a block of memory, or in as much of it as is worth prefetching.
func Consecutive(bytes int) []int32 {
	return consecutive()[:1+(min(bytes, mostPrefetched)-1)/memory.Line]
}

var consecutive = sync.OnceValue(func() []int32 { return lines(program.Buffer{Rows: 1, Cols: mostPrefetched}, 1, 1) })

// A Prefetcher fetches what the next round of work will need during this round's
// arithmetic. A processor drops prefetches that come faster than memory can serve them,
// so they are spread evenly: kernels count their operations off Wait, and when that turns
// negative add Interval to it, prefetch a Burst from List at Next unless that has reached
// End, and advance Next.
type Prefetcher struct {
	List           []uintptr
	Next, End      int
	Wait, Interval int
}

const (
	// Burst is how many lines are asked for together.
	Burst = 4
	// opsPerLine is the fewest 512-bit operations that run while memory delivers a line.
	opsPerLine = 8
	// overrun is how many entries beyond the end of a list a kernel may touch.
	overrun = 8
	// idle is the wait of an empty list, which spares the kernels the branch.
	idle = math.MaxInt
)

// Restart empties the list for a round like the last, whose length sets the pace.
func (p *Prefetcher) Restart() {
	if p.End > 0 {
		ops := p.Next/Burst*p.Interval - p.Wait
		p.Interval = ops * Burst / p.End * 15 / 16 // a little early, for the last line to arrive
	}
	p.Next, p.End, p.Wait, p.Interval = 0, 0, idle, max(p.Interval, Burst*opsPerLine)
}

// Add lists lines at the given offsets from base, plus shift. They need not be valid addresses.
func (p *Prefetcher) Add(set *Set, base unsafe.Pointer, shift int, lines []int32) {
	if need := p.End + len(lines) + overrun; need > len(p.List) {
		p.List = append(p.List, make([]uintptr, need-len(p.List))...)
	}
	set.ListAddresses(&p.List[p.End], uintptr(base)+uintptr(shift), &lines[0], len(lines))
	p.End, p.Wait = p.End+len(lines), 0
}
