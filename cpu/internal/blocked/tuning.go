package blocked

import (
	"iter"

	"github.com/schur/schur/cpu/internal/abi"
)

// A tuning holds the sizes that depend on the instruction set. A packed panel of B stays in
// the L2 cache while a few rows of A, in the L1 cache, pass over it.
type tuning struct {
	panelDepth  int // whole strips in either precision, and a divisor of bandRows
	panelStrips int
	smallPanel  int // the most bytes of a narrow B to take at a time

	// A task updates bandStrips strips of a band, with bandDepth of its rows at a time.
	bandDepth, bandStrips int
}

// tunings are by the bytes in a vector. Processors that stop at AVX2 have the smaller L2 caches.
// AVX-512's strips are too wide for the L1 cache, so its bands take long sums from the L2.
var tunings = map[int]tuning{
	64: {panelDepth: 192, panelStrips: 10, smallPanel: 32 << 10, bandDepth: 480, bandStrips: 4},
	32: {panelDepth: 120, panelStrips: 20, smallPanel: 128 << 10, bandDepth: 192, bandStrips: 20},
}

const (
	// packedBlocks is how many blocks of A's rows are packed at once, which makes whole cache lines.
	packedBlocks = 8
	// bandRows is the height of a large factor's band, at most largeFactor.
	bandRows = 960
	// nearStride is the most bytes between an operand's rows that the caches and the TLB
	// take well. An operand that is read again and again is packed beyond that.
	nearStride = 2200
	// narrowRow is the most bytes in a row of B that is packed whole, and not as strips.
	narrowRow = 512
	// fewRows is the rows of C on which the kernels spend as much on weights as packing them would.
	// Threads must not divide so few, since a kernel's rounding of weights depends on its height.
	fewRows = 40
)

// strip returns the width of the microkernel's block.
func (k *Kernels[T]) strip() int { return k.set.Rows[abi.Splat] * k.lanes }

// height returns the height of the microkernel's block.
func (k *Kernels[T]) height() int { return k.set.Cols[abi.Splat] }

func (k *Kernels[T]) panelWidth() int { return k.panelStrips * k.strip() }

// panels cuts so many strips into even panels, which may be a little wide rather than one more.
func (k *Kernels[T]) panels(strips int) iter.Seq2[int, int] {
	return abi.Pieces(strips, k.panelStrips+k.panelStrips/8)
}

func (k *Kernels[T]) far(stride int) bool { return stride*k.size > nearStride }

// depth returns how many terms of the sum to take at a time. That is fewer where it keeps
// a narrow B close at hand, or has a B that is read only once stream by in order.
func (k *Kernels[T]) depth(p *product[T]) int {
	fitting := k.smallPanel / (k.vectors(p.c.Cols) * k.lanes * k.size)
	if p.c.Rows <= k.height() {
		return min(k.panelDepth, max(fitting, 16))
	}
	if fitting >= k.panelDepth/4 {
		return min(k.panelDepth, fitting)
	}
	return k.panelDepth
}
