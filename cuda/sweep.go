package cuda

import (
	"cmp"
	"context"
	"time"
)

// idlePeriod is the time between sweeps. Memory goes back to the driver when no call has needed it for a whole period.
var idlePeriod = 5 * time.Second

// leave ends a turn on the card, and sees that a sweep is due if memory lies idle.
func (b *backend) leave() {
	if b.sweeper == nil && b.unusable == nil && b.resident.Idle()+b.lanes[0].idle()+b.lanes[1].idle() > 0 {
		b.sweeper = time.AfterFunc(idlePeriod, b.sweep)
	}
	<-b.turn
}

// sweep has nobody to tell of a failure. A sticky one is kept for the next call.
func (b *backend) sweep() {
	_ = b.exclusive(context.Background(), func() error {
		b.sweeper = nil
		return cmp.Or(b.resident.Expire(), b.lanes[0].expire(), b.lanes[1].expire())
	})
}

func (l *lane) idle() int { return l.pool.Idle() + len(l.staging) }

func (l *lane) expire() (err error) {
	if l.stale {
		err = l.freeStaging()
	}
	l.stale = true
	return cmp.Or(err, l.pool.Expire())
}
