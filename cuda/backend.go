package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/schur/schur/cuda/internal/codegen"
	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/cuda/internal/linalg"
	"github.com/schur/schur/cuda/internal/pool"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// A backend gives the card to one call at a time.
type backend struct {
	toolkit
	card     *driver.Card
	index    int
	route    Route
	limits   limits
	stepwise map[program.Element]*binary

	ranFused, ranVendor atomic.Bool

	turn     chan struct{} // holds a token during a call, and guards all that follows
	lanes    [2]*lane
	resident *pool.Pool // memory that is freed only while both lanes are idle
	modules  modules
	sweeper  *time.Timer // nil while there is nothing to sweep
	unusable error       // a sticky error, or run.ErrClosed
}

// limits bound what the backend holds and asks for at once.
type limits struct {
	staging   int // bytes of page-locked memory in a lane
	workspace int // bytes of device memory in a lane
	batch     int // members in a call to a library
	modules   int // on the card
}

func open(s settings) (*backend, error) {
	d, err := driver.Open()
	if err != nil {
		return nil, err
	}
	cards, err := visibleCards(d)
	if err != nil {
		return nil, err
	}
	if s.card < 0 || s.card >= len(cards) {
		return nil, fmt.Errorf("there is no card %d; the driver sees %d, numbered from 0", s.card, len(cards))
	}
	t, err := openToolkit(d, cards[s.card])
	if err != nil {
		return nil, err
	}
	card, err := d.Acquire(cards[s.card])
	if err != nil {
		return nil, err
	}
	b := &backend{
		toolkit: t, card: card, index: s.card, route: s.route,
		limits:   limits{staging: 64 << 20, workspace: min(card.Memory/8, 4<<30), batch: linalg.MaxBatch, modules: 256},
		stepwise: map[program.Element]*binary{},
		turn:     make(chan struct{}, 1),
		resident: pool.New(card, card.Memory/16),
		modules:  modules{card: card, loaded: map[*binary]*module{}},
	}
	for _, element := range []program.Element{program.Float64, program.Float32} {
		b.stepwise[element] = b.binary(codegen.Stepwise(element), 0)
	}
	for i := range b.lanes {
		b.lanes[i] = newLane(b)
	}
	if err := card.Do(func() error { return cmp.Or(b.lanes[0].start(), b.lanes[1].start()) }); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

func (b *backend) Name() string { return fmt.Sprintf("cuda:%d (%s)", b.index, b.card.Name) }

// exclusive runs work on the card, and leaves both lanes idle.
func (b *backend) exclusive(ctx context.Context, work func() error) error {
	select {
	case b.turn <- struct{}{}:
		defer b.leave()
	case <-ctx.Done():
		return ctx.Err()
	}
	if b.unusable != nil {
		return b.unusable
	}
	err := b.card.Do(func() error {
		err := work()
		if err != nil && !errors.Is(err, driver.ErrSticky) {
			// A library reports a broken context as a failure of its own; the stream tells the cause.
			if cause := b.abandon(); cause != nil {
				err = errors.Join(err, cause)
			}
		}
		return err
	})
	if errors.Is(err, driver.ErrSticky) {
		b.unusable = fmt.Errorf("%w; %w", err, driver.ErrSticky)
		return b.unusable
	}
	return err
}

// abandon waits for whatever is queued, and drops its results.
func (b *backend) abandon() error { return cmp.Or(b.lanes[0].abandon(), b.lanes[1].abandon()) }

// trim gives idle memory back to the driver.
func (b *backend) trim() error {
	return cmp.Or(b.abandon(), b.lanes[0].pool.Trim(), b.lanes[1].pool.Trim(), b.resident.Trim())
}

// openLibraries comes before a call takes any workspace: a chunk can shrink to fit, and a handle cannot.
func (b *backend) openLibraries() error {
	open := func() error { return cmp.Or(b.lanes[0].openLibraries(), b.lanes[1].openLibraries()) }
	if err := open(); !errors.Is(err, driver.ErrOutOfMemory) {
		return err
	}
	return cmp.Or(b.trim(), open())
}

// reserve takes resident memory. If the card is full, it drops what is queued and takes the lanes' memory too.
func (b *backend) reserve(bytes int) (driver.Ptr, error) {
	block, err := b.resident.Get(bytes)
	if errors.Is(err, driver.ErrOutOfMemory) {
		if err := b.trim(); err != nil {
			return 0, err
		}
		block, err = b.resident.Get(bytes)
	}
	if errors.Is(err, driver.ErrOutOfMemory) {
		err = fmt.Errorf("%d bytes are %w: %w", bytes, run.ErrTooLarge, err)
	}
	return block, err
}

// Close frees everything, resident batches included.
func (b *backend) Close() error {
	b.turn <- struct{}{}
	defer func() { <-b.turn }()
	if errors.Is(b.unusable, run.ErrClosed) {
		return nil
	}
	broken := b.unusable != nil
	b.unusable = run.ErrClosed
	if b.sweeper != nil {
		b.sweeper.Stop()
	}
	err := b.card.Do(func() error {
		return cmp.Or(b.lanes[0].close(), b.lanes[1].close(), b.resident.Close(), b.modules.unload())
	})
	if broken {
		err = nil // every call repeats the sticky error, which was reported
	}
	return cmp.Or(err, b.card.Close())
}
