package cpu

import (
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// doubling returns a call on an n×n member, whose workspace is as large.
func doubling(t *testing.T, b *backend, n int) func() {
	plan := compiled(t, b, program.Operand{Rows: n, Cols: n}, func(b *program.Builder) { b.Output("a", b.Matrix("a").Scale(2)) })
	job := jobOf(1, make([]float32, n*n), make([]float32, n*n))
	return func() {
		_, err := plan.Run(t.Context(), job)
		require.NoError(t, err)
	}
}

func wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// kept returns the bytes that the pool keeps from the collector, and whether it is being swept.
func (p *pool[T]) kept() (bytes int, swept bool) {
	p.Lock()
	defer p.Unlock()
	return p.idleBytes, p.sweeper != nil
}

func TestABurstLeavesNoMoreThanTheBound(t *testing.T) {
	const burst, share = 10, mostIdleBytes / 4
	var p pool[float32]
	defer p.empty()
	for range burst {
		require.Nil(t, p.take())
	}
	for range burst {
		c := newWorkspace[float32](1, nil, nil)
		c.tally = memory.Tally{Held: share, Used: share}
		p.give(c)
	}
	runtime.GC()
	survivors := 0
	for p.take() != nil {
		survivors++
	}
	assert.Equal(t, mostIdleBytes/share, survivors)
	assert.Zero(t, p.idleBytes)
}

func TestAWorkspaceBeyondTheBoundServesUntilItIsCollected(t *testing.T) {
	var p pool[float32]
	defer p.empty()
	p.take()
	c := newWorkspace[float32](1, nil, nil)
	c.tally = memory.Tally{Held: 2 * mostIdleBytes, Used: 2 * mostIdleBytes}
	p.give(c)
	assert.Same(t, c, p.take())
}

func TestIdleMemoryExpiresAndMemoryInUseDoesNot(t *testing.T) {
	const n, large = 1024, 4 * 1024 * 1024
	for _, open := range []func(...Option) *backend{
		func(o ...Option) *backend { return New(o...).(*backend) }, func(o ...Option) *backend { return Gonum(o...).(*backend) },
	} {
		synctest.Test(t, func(t *testing.T) {
			b := open(WithThreads(1))
			p, largeCall, smallCall := &b.float32s, doubling(t, b, n), doubling(t, b, 2)
			for range 4 {
				largeCall()
				wait(idlePeriod * 3 / 4)
				bytes, _ := p.kept()
				require.Greater(t, bytes, large, "between large calls")
			}

			for range 6 {
				wait(idlePeriod / 2)
				smallCall()
			}
			bytes, _ := p.kept()
			assert.Less(t, bytes, large/4, "when only small calls come")

			wait(2 * idlePeriod)
			bytes, swept := p.kept()
			assert.Zero(t, bytes, "when no calls come")
			assert.False(t, swept)
		})
	}
}

func TestCloseLeavesNoTimer(t *testing.T) {
	b := New(Families["blocked"]).(*backend)
	doubling(t, b, 2)()
	sweeper := b.float32s.sweeper
	require.NoError(t, b.Close())
	assert.False(t, sweeper.Stop(), "it was still running")
	assert.Empty(t, b.float32s.idle)
}

func TestAWarmPoolAllocatesNothingAndLeavesItsTimerAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := New(Families["blocked"]).(*backend)
		doubling(t, b, 2)()
		p := &b.float32s
		wait(idlePeriod / 2)
		assert.Zero(t, testing.AllocsPerRun(10, func() {
			c := p.take()
			c.finish()
			p.give(c)
		}))
		wait(idlePeriod / 2)
		assert.Equal(t, 1, p.period)
	})
}
