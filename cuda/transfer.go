package cuda

import (
	"cmp"
	"runtime"
	"sync"
	"unsafe"

	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/cuda/internal/driver"
)

// A region is bytes of the host that lie side by side on the card: some members of an operand, or all of a slice.
type region struct {
	data    []byte
	size    int   // of a member
	members []int // nil for all
}

func all[T any](values []T) region {
	size := len(values) * int(unsafe.Sizeof(values[0]))
	return region{data: unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), size)}
}

func (r region) len() int {
	if r.members == nil {
		return len(r.data)
	}
	return len(r.members) * r.size
}

// from returns the bytes from an offset on, as far as they are contiguous on the host.
func (r region) from(offset int) []byte {
	if r.members == nil {
		return r.data[offset:]
	}
	return r.data[r.members[offset/r.size]*r.size:][offset%r.size : r.size]
}

// A transfer pairs a stretch of a region with page-locked memory.
type transfer struct {
	host   region
	offset int
	staged []byte
}

func (t transfer) toStaging() { t.move(func(host, staged []byte) int { return copy(staged, host) }) }
func (t transfer) toHost()    { t.move(func(host, staged []byte) int { return copy(host, staged) }) }

// move shares a large copy among threads, since one alone is several times slower than the bus.
func (t transfer) move(copyRun func(host, staged []byte) int) {
	const leastShare, mostThreads = 1 << 20, 12
	between := func(start, end int) {
		for start < end {
			start += copyRun(t.host.from(t.offset+start), t.staged[start:end])
		}
	}
	size := len(t.staged)
	share := max(codegen.Parts(size, min(runtime.GOMAXPROCS(0), mostThreads)), leastShare)
	var group sync.WaitGroup
	for start := share; start < size; start += share {
		group.Go(func() { between(start, min(start+share, size)) })
	}
	between(0, min(share, size))
	group.Wait()
}

// piece stages as much of a region, from an offset on, as the lane may hold.
func (l *lane) piece(host region, offset int) (transfer, error) {
	staged, err := l.pinned(min(host.len()-offset, l.backend.limits.staging))
	return transfer{host, offset, staged}, err
}

// upload queues a copy to the card. The region is read before it returns.
func (l *lane) upload(to driver.Ptr, from region) error {
	for offset := 0; offset < from.len(); {
		t, err := l.piece(from, offset)
		if err != nil {
			return err
		}
		t.toStaging()
		if err := l.card.ToDevice(to.Add(offset), t.staged, l.queue()); err != nil {
			return err
		}
		offset += len(t.staged)
	}
	return nil
}

// download queues a copy from the card. The region is written by the next wait, at the latest.
func (l *lane) download(to region, from driver.Ptr) error {
	for offset := 0; offset < to.len(); {
		t, err := l.piece(to, offset)
		if err != nil {
			return err
		}
		if err := l.card.ToHost(t.staged, from.Add(offset), l.queue()); err != nil {
			return err
		}
		l.arrivals = append(l.arrivals, t)
		offset += len(t.staged)
	}
	return nil
}

// pieceBytes is how much of a long copy goes into one chunk: little enough that the
// first, which nothing overlaps, is a small share, and enough to hide the cost of the calls.
func (b *backend) pieceBytes(total int) int {
	const pieces, least = 16, 4 << 20
	return min(max(total/pieces, least), b.limits.staging*3/4)
}

// stream copies between the host and the card on both lanes in turn, so that staging overlaps the bus.
func (b *backend) stream(host []byte, queue func(l *lane, piece region, offset int) error) error {
	size := b.pieceBytes(len(host))
	for i := 0; i*size < len(host); i++ {
		l := b.lanes[i%len(b.lanes)]
		if err := l.wait(); err != nil {
			return err
		}
		if err := queue(l, all(host[i*size:min((i+1)*size, len(host))]), i*size); err != nil {
			return err
		}
	}
	return cmp.Or(b.lanes[0].wait(), b.lanes[1].wait())
}

func (b *backend) upload(to driver.Ptr, from []byte) error {
	return b.stream(from, func(l *lane, piece region, offset int) error { return l.upload(to.Add(offset), piece) })
}

func (b *backend) download(to []byte, from driver.Ptr) error {
	return b.stream(to, func(l *lane, piece region, offset int) error { return l.download(piece, from.Add(offset)) })
}
