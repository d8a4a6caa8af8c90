package lanes

import (
	"math"
	"slices"
	"sync"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/interp"
	"github.com/schur/schur/internal/program"
)

// Tuning, in bytes of a tile's workspace unless it says otherwise.
const (
	// smallTile is the vectors that the groups of a tile may fill: about an L1 cache.
	smallTile = 768
	// largeTile is the vectors at which one group leaves the L2 cache, and lanes stop paying.
	largeTile = 17_600
	// streamingTile is the limit if there are under streamingFlops operations to an entry, as
	// with tall, narrow matrices. The L3 cache keeps up with those, and they fill vectors badly.
	// Short vectors are full sooner, at four operations for each lane.
	streamingTile  = 8 << 20
	streamingFlops = 24
	// sharedTile is the limit if most of the work is products and solves with a shared
	// matrix. Those take the members as columns, and pay even beyond the cache.
	sharedTile = 32 << 20
	// tapedTile is the limit if all but a tape stays in the cache, as in a smoother.
	tapedTile = 32 << 20
	// wholeInput is the most entries of an input that are transposed all at once, rather
	// than as a loop reaches them.
	wholeInput = 2048
	// mostCalls bounds the length of the code.
	mostCalls = 1 << 16
)

// A Program is the member steps of a program that lanes can run.
type Program[T program.Float] struct {
	set       *abi.Set
	shared    *interp.Code[T]
	fetching  *program.Program
	workspace program.Workspace
	groups    int // of a full tile

	code [abi.MaxGroups + 1]func() *Code[T] // by groups, compiled on first use
}

// Prepare returns nil if the members are too large for lanes. The interpreter runs the shared steps.
func Prepare[T program.Float](set *abi.Set, shared *interp.Code[T]) *Program[T] {
	p := &Program[T]{set: set, shared: shared, fetching: shared.WithFetches(wholeInput)}
	_, p.workspace = p.fetching.Arrange(func(buffer int) int {
		return p.fetching.Buffers[buffer].Rows * pitch(p.fetching.Buffers[buffer].Cols)
	})
	entries, flops := p.touched(), program.Flops(p.fetching.Member)
	vector := set.Lanes * shared.Element.Bytes()
	limit := largeTile * vector
	p.groups = min(abi.MaxGroups, max(1, smallTile/entries))
	for p.groups > 4 && p.groups%3 != 0 && p.groups%4 != 0 { // for kernels to take several at once
		p.groups--
	}
	switch {
	case 2*p.flopsWithShared(p.fetching.Member) > flops:
		p.groups = max(p.groups, set.Rows[abi.Splat])
		limit = sharedTile / p.groups
	case flops < float64(min(streamingFlops, 4*set.Lanes)*entries):
		limit = streamingTile
	case entries-p.taped() <= largeTile:
		limit = tapedTile
	}
	if entries*vector > limit || !p.compilable() {
		return nil
	}
	for groups := 1; groups <= p.groups; groups++ {
		p.code[groups] = sync.OnceValue(func() *Code[T] { return compile(p, groups) })
	}
	return p
}

// touched estimates the entries of workspace in use: all but the largest factor's upper triangle.
func (p *Program[T]) touched() int {
	untouched := 0
	program.Walk(p.fetching.Member, func(s *program.Step) {
		if s.Op == program.Cholesky {
			untouched = max(untouched, s.Out[0].Rows*(s.Out[0].Rows-1)/2)
		}
	})
	return max(1, p.workspace.Size-untouched)
}

// taped counts the entries of the temporaries that no step takes more than a small part of.
func (p *Program[T]) taped() (entries int) {
	const parts = 8
	largest := map[int]int{}
	program.Walk(p.fetching.Member, func(s *program.Step) {
		s.Views(func(v *program.View) { largest[v.Buffer] = max(largest[v.Buffer], v.Size()) })
	})
	for buffer, size := range largest {
		if b := p.fetching.Buffers[buffer]; b.Role == program.Temporary && !b.Shared && parts*size <= b.Size() && parts*b.Cols <= b.Rows {
			entries += b.Size()
		}
	}
	return entries
}

func (p *Program[T]) compilable() bool {
	blocks := 0
	program.Walk(p.fetching.Member, func(s *program.Step) {
		if len(s.Out) > 0 {
			blocks += s.Out[0].Size() / 16
		}
	})
	// Kernels find a number within a member by 32 bits.
	huge := slices.ContainsFunc(p.shared.Buffers, func(b program.Buffer) bool {
		return !b.Shared && b.Size() > math.MaxInt32/p.fetching.Element.Bytes()
	})
	return !huge && blocks <= mostCalls
}

// flopsWithShared counts the operations in products and solves of a shared matrix and a
// member's few columns.
func (p *Program[T]) flopsWithShared(steps []program.Step) float64 {
	total := 0.0
	for i, s := range steps {
		total += float64(s.Count) * p.flopsWithShared(s.Body)
		if s.Op != program.Product && s.Op != program.Solve || min(s.Out[0].Rows, s.Out[0].Cols) >= p.set.Lanes {
			continue
		}
		if p.fetching.Buffers[s.In[0].Buffer].Shared || s.Op == program.Product && p.fetching.Buffers[s.In[1].Buffer].Shared {
			total += program.Flops(steps[i : i+1])
		}
	}
	return total
}

// For returns the code for a batch of count members.
func (p *Program[T]) For(count int) *Code[T] {
	return p.code[min(p.groups, (count+p.set.Lanes-1)/p.set.Lanes)]()
}
