package lanes

import (
	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// mostPrefetched is the most bytes of a tile that can wait in the L2 cache beside the workspace.
const mostPrefetched = 512 << 10

// A stream is the cache lines that a tile touches in one input or output.
type stream struct {
	slot, memberBytes int
	lines             []int32 // offsets from the tile's first member
}

// planPrefetches lists the lines to fetch for the next tile during this one's arithmetic.
func (c *compiler[T]) planPrefetches() {
	total := 0
	for id, b := range c.staged.Buffers {
		if b.Shared || b.Role == program.Temporary || b.Size() == 0 {
			continue
		}
		whole := c.grid(program.View{Buffer: id})
		if whole.group*c.Members() > 2*mostPrefetched {
			continue
		}
		lines := abi.Lines(b, c.Members(), c.staged.Element.Bytes())
		if (total+len(lines))*memory.Line <= mostPrefetched {
			total += len(lines)
			c.streams = append(c.streams, stream{whole.slot, whole.group, lines})
		}
	}
}
