package neighbours

import (
	"container/heap"
	"math"
	"slices"
)

// MaxMinOrder returns the indices of the points, which are as for [NewTree], from coarse to fine. It starts at point 0,
// and each next one is the farthest from all before it. Vecchia's approximation is at its best in this order (Guinness, 2018).
func MaxMinOrder(points, weights []float64) []int {
	t, d := NewTree(slices.Clone(points), weights), len(weights)
	gaps := make([]float64, len(t.indices)) // from each point to the nearest that is in the order
	waiting := make(farthestFirst, len(gaps))
	for i := range gaps {
		gaps[i], waiting[i] = math.Inf(1), Neighbour{math.Inf(1), int32(i)}
	}
	order := make([]int, 0, len(gaps))
	for len(waiting) > 0 {
		// Gaps only shrink, so one in the heap need not be brought up to date until it comes to the top.
		next := &waiting[0]
		if gap := gaps[next.Index]; gap < next.Distance {
			next.Distance = gap
			heap.Fix(&waiting, 0)
			continue
		}
		order = append(order, int(next.Index))
		t.narrow(gaps, points[int(next.Index)*d:][:d], next.Distance, 0)
		heap.Pop(&waiting)
	}
	return order
}

// narrow lowers the gaps of a node's points to their distances from the query. No gap exceeds widest.
func (t *Tree) narrow(gaps, query []float64, widest float64, at int32) {
	switch n := t.nodes[at]; {
	case t.distanceToBox(query, at) >= widest:
	case n.right != 0:
		t.narrow(gaps, query, widest, at+1)
		t.narrow(gaps, query, widest, n.right)
	default:
		for place := n.first; place < n.end; place++ {
			gaps[t.indices[place]] = min(gaps[t.indices[place]], t.distance(query, int(place)))
		}
	}
}

// farthestFirst is a heap, in which a tie goes to the lower index.
type farthestFirst []Neighbour

func (h farthestFirst) Len() int      { return len(h) }
func (h farthestFirst) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h farthestFirst) Less(i, j int) bool {
	return Neighbour{-h[i].Distance, h[i].Index}.precedes(Neighbour{-h[j].Distance, h[j].Index})
}
func (h *farthestFirst) Push(x any) { *h = append(*h, x.(Neighbour)) }
func (h *farthestFirst) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
