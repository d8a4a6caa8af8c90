package pool

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cuda/internal/driver"
)

// card has a fixed amount of memory.
type card struct {
	free   int
	last   driver.Ptr
	blocks map[driver.Ptr]int
}

func newCard(bytes int) *card { return &card{free: bytes, blocks: map[driver.Ptr]int{}} }

func (c *card) Alloc(bytes int) (driver.Ptr, error) {
	if bytes > c.free {
		return 0, driver.ErrOutOfMemory
	}
	c.last++
	c.free, c.blocks[c.last] = c.free-bytes, bytes
	return c.last, nil
}

func (c *card) Free(block driver.Ptr) error {
	c.free += c.blocks[block]
	delete(c.blocks, block)
	return nil
}

func get(t *testing.T, p *Pool, bytes int) driver.Ptr {
	block, err := p.Get(bytes)
	require.NoError(t, err)
	return block
}

func TestClassesWasteLittle(t *testing.T) {
	assert.Positive(t, class(0))
	for bytes := 1; bytes < 1<<40; bytes += bytes/3 + 1 {
		assert.GreaterOrEqual(t, class(bytes), bytes)
		assert.LessOrEqual(t, class(bytes), bytes+max(bytes/16, 15))
	}
}

func TestABlockIsReusedButNeverLentTwice(t *testing.T) {
	p := New(newCard(1<<20), 1<<20)
	first := get(t, p, 1000)
	p.Put(first)
	p.Put(first)
	assert.Equal(t, first, get(t, p, 1010))
	assert.NotEqual(t, first, get(t, p, 1010))
}

func TestIdleMemoryMakesWay(t *testing.T) {
	for name, c := range map[string]struct{ memory, idleLimit int }{"on a full card": {3072, 1 << 20}, "over the limit": {1 << 20, 1024}} {
		from := newCard(c.memory)
		p := New(from, c.idleLimit)
		p.Put(get(t, p, 2048))
		get(t, p, 3072)
		assert.Equal(t, c.memory-3072, from.free, name)
	}
}

func TestOnlyBlocksThatNobodyTakesExpire(t *testing.T) {
	from := newCard(4096)
	p := New(from, 4096)
	lent, unwanted, wanted := get(t, p, 1024), get(t, p, 1024), get(t, p, 1024)
	p.Put(unwanted)
	for range 3 {
		p.Put(wanted)
		require.NoError(t, p.Expire())
		require.Equal(t, wanted, get(t, p, 1024))
	}
	assert.Equal(t, map[driver.Ptr]int{lent: 1024, wanted: 1024}, from.blocks)
	assert.Zero(t, p.Idle())
}

func TestCloseFreesWhatIsOnLoan(t *testing.T) {
	from := newCard(4096)
	p := New(from, 4096)
	get(t, p, 1024)
	_, err := p.Get(4096)
	require.ErrorIs(t, err, driver.ErrOutOfMemory)
	p.Put(get(t, p, 512))
	require.NoError(t, p.Close())
	assert.Empty(t, from.blocks)
}
