package cuda

import (
	"cmp"

	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/cuda/internal/linalg"
	"github.com/schur/schur/cuda/internal/pool"
)

// A lane is a stream and the memory that only it uses. While one lane computes, the other copies.
type lane struct {
	backend *backend
	card    *driver.Card
	stream  driver.Stream
	busy    bool           // something may be queued
	handle  *linalg.Handle // made for the first call on the vendor route, since it takes long

	// A stream keeps its order, so a block may go back to the pool as soon as its last use is queued.
	pool *pool.Pool

	staging  []byte     // page-locked
	stale    bool       // it has not been used since the last sweep
	staged   int        // how much of it queued work uses
	arrivals []transfer // to be taken out of it once the stream is done
}

func newLane(b *backend) *lane {
	l := &lane{backend: b, card: b.card}
	l.pool = pool.New(l, b.limits.workspace)
	return l
}

func (l *lane) start() (err error) {
	l.stream, err = l.card.NewStream()
	return err
}

// queue returns the stream, for work to be put on it.
func (l *lane) queue() driver.Stream {
	l.busy = true
	return l.stream
}

// Alloc serves the lane's pool.
func (l *lane) Alloc(bytes int) (driver.Ptr, error) { return l.card.Alloc(bytes) }

// Free serves the lane's pool, whose idle blocks may still be in use by queued work.
func (l *lane) Free(block driver.Ptr) error { return cmp.Or(l.wait(), l.card.Free(block)) }

// wait returns when all queued work is done, and what was downloaded is in place.
func (l *lane) wait() (err error) {
	if l.busy {
		err = l.card.Synchronize(l.stream)
	}
	if err == nil {
		for _, arrival := range l.arrivals {
			arrival.toHost()
		}
	}
	clear(l.arrivals)
	l.busy, l.staged, l.arrivals = err != nil, 0, l.arrivals[:0]
	return err
}

// abandon is wait, without the downloads.
func (l *lane) abandon() error {
	l.arrivals = nil
	return l.wait()
}

// pinned returns page-locked memory that is the caller's until the next wait.
func (l *lane) pinned(bytes int) ([]byte, error) {
	const alignment, least = 256, 64 << 10
	size := codegen.Parts(bytes, alignment) * alignment
	if wanted := l.staged + size; wanted > len(l.staging) {
		if err := l.wait(); err != nil {
			return nil, err
		}
		grown := max(min(max(codegen.CeilPowerOfTwo(wanted), least), l.backend.limits.staging), size)
		if err := l.growStaging(grown); err != nil {
			return nil, err
		}
	}
	l.staged, l.stale = l.staged+size, false
	return l.staging[l.staged-size:][:bytes], nil
}

func (l *lane) growStaging(size int) (err error) {
	if size <= len(l.staging) {
		return nil
	}
	if err = l.freeStaging(); err == nil {
		l.staging, err = l.card.AllocHost(size)
	}
	return err
}

func (l *lane) freeStaging() error {
	staging := l.staging
	if l.staging = nil; staging == nil {
		return nil
	}
	return l.card.FreeHost(staging)
}

// launch queues a kernel.
func (l *lane) launch(b *binary, symbol string, blocks, threads int, args []int64) error {
	f, err := l.backend.modules.function(b, symbol)
	if err != nil {
		return err
	}
	return l.card.Launch(f, driver.Grid{Blocks: blocks, Threads: threads, SharedBytes: b.sharedBytes}, l.queue(), args)
}

func (l *lane) openLibraries() (err error) {
	if l.handle == nil {
		l.handle, err = l.backend.libraries.Open(l.stream)
	}
	return err
}

// routines returns cuBLAS and cuSOLVER, which must be open, for work to be put on the stream.
func (l *lane) routines(elementBytes int) linalg.Routines {
	l.queue()
	return l.handle.For(elementBytes)
}

func (l *lane) close() error {
	err := cmp.Or(l.abandon(), l.pool.Close(), l.freeStaging())
	if l.handle != nil {
		err = cmp.Or(err, l.handle.Close())
	}
	if l.stream != 0 {
		err = cmp.Or(err, l.card.DestroyStream(l.stream))
	}
	return err
}
