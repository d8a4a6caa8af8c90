// Package neighbours finds the nearest of many points, and orders points from coarse to fine.
//
// It has a k-d tree of its own. Gonum's cannot keep to the points before a given one or break ties
// by index, and takes several times as long as the algebra that follows a search.
package neighbours

import (
	"math"
	"slices"
)

// leafSize is the most points in a leaf.
const leafSize = 24

// A Tree holds points under the squared distance Σ((aₖ − bₖ)·weightₖ)². It is safe for concurrent use.
type Tree struct {
	weights []float64
	points  []float64 // in the order of the leaves
	indices []int32   // of those points; they rise within a leaf
	nodes   []node
	boxes   []interval // for each node, one in each dimension
}

// A node holds the points first, …, end − 1. Its left child is the next node.
type node struct {
	first, end int32
	right      int32 // 0 for a leaf
	earliest   int32 // the least index
	axis       int32 // along which the children are parted
}

type interval struct{ low, high float64 }

// NewTree takes over the points, which are finite and have a coordinate for each weight. There is at least one weight.
func NewTree(points, weights []float64) *Tree {
	n := len(points) / len(weights)
	t := &Tree{weights: weights, points: points, indices: make([]int32, n)}
	for i := range t.indices {
		t.indices[i] = int32(i)
	}
	if n > 0 {
		t.grow(0, n, &Tree{points: make([]float64, len(points)), indices: make([]int32, n)})
	}
	return t
}

func (t *Tree) point(place int) []float64 { return t.points[place*len(t.weights):][:len(t.weights)] }

// grow adds the node for some points, and halves the longest side of their box.
func (t *Tree) grow(first, end int, scratch *Tree) {
	self, d := len(t.nodes), len(t.weights)
	t.nodes = append(t.nodes, node{first: int32(first), end: int32(end), earliest: t.indices[first]})
	axis, longest := 0, 0.0
	for k, weight := range t.weights {
		side := interval{math.Inf(1), math.Inf(-1)}
		for i := first*d + k; i < end*d; i += d {
			side = side.including(t.points[i])
		}
		if t.boxes = append(t.boxes, side); (side.high-side.low)*weight > longest {
			axis, longest = k, (side.high-side.low)*weight
		}
	}
	if end-first <= leafSize {
		return
	}
	middle := (first + end) / 2 // of points that coincide
	if longest > 0 {
		middle = t.partition(first, end, axis, t.boxes[self*d+axis].middle(), scratch)
	}
	t.grow(first, middle, scratch)
	t.nodes[self].right, t.nodes[self].axis = int32(len(t.nodes)), int32(axis)
	t.grow(middle, end, scratch)
}

func (s interval) including(x float64) interval {
	if x < s.low {
		s.low = x
	}
	if x > s.high {
		s.high = x
	}
	return s
}

// middle returns a number from low to below high, even if they are adjacent.
func (s interval) middle() float64 {
	return max(s.low, min(s.low/2+s.high/2, math.Nextafter(s.high, s.low)))
}

// partition moves the points beyond the cut to the end, without changing the order of either part, and returns where they start.
func (t *Tree) partition(first, end, axis int, cut float64, scratch *Tree) int {
	d, kept, moved := len(t.weights), first, 0
	for i := first; i < end; i++ {
		// Writing to both places spares a branch that cannot be predicted.
		beyond := 0
		if t.points[i*d+axis] > cut {
			beyond = 1
		}
		for k, x := range t.point(i) {
			t.points[kept*d+k], scratch.points[moved*d+k] = x, x
		}
		t.indices[kept], scratch.indices[moved] = t.indices[i], t.indices[i]
		kept, moved = kept+1-beyond, moved+beyond
	}
	copy(t.points[kept*d:], scratch.points[:moved*d])
	copy(t.indices[kept:], scratch.indices[:moved])
	return kept
}

// distance subtracts before it scales, so that points on a grid tie exactly.
func (t *Tree) distance(query []float64, place int) (sum float64) {
	point, weights := t.points[place*len(query):][:len(query)], t.weights[:len(query)]
	for k, x := range query {
		part := (point[k] - x) * weights[k]
		sum += part * part
	}
	return sum
}

// distanceToBox is no greater than the distance to any point of the node, even after rounding.
func (t *Tree) distanceToBox(query []float64, node int32) (sum float64) {
	box, weights := t.boxes[int(node)*len(query):][:len(query)], t.weights[:len(query)]
	for k, x := range query {
		part := max(box[k].low-x, x-box[k].high, 0) * weights[k]
		sum += part * part
	}
	return sum
}

// Locality returns a number for a query that is similar for queries nearby: that of its leaf, which is below
// [Tree.Localities]. Searches in that order find their points in cache.
func (t *Tree) Locality(query []float64) int {
	at := 0
	for at < len(t.nodes) && t.nodes[at].right != 0 {
		n := &t.nodes[at]
		if at++; query[n.axis] > t.boxes[at*len(query)+int(n.axis)].high {
			at = int(n.right)
		}
	}
	return at
}

// Localities returns how many there can be.
func (t *Tree) Localities() int { return len(t.nodes) + 1 }

// A Neighbour is a point's index, and its squared distance from a query.
type Neighbour struct {
	Distance float64
	Index    int32
}

func (a Neighbour) precedes(b Neighbour) bool {
	return a.Distance < b.Distance || a.Distance == b.Distance && a.Index < b.Index
}

// Nearest returns the count nearest of the points whose index is below before, or all if there are fewer, in
// the memory of dst. The nearest is first, and a tie goes to the lower index.
func (t *Tree) Nearest(dst []Neighbour, query []float64, count, before int) []Neighbour {
	s := search{Tree: t, query: query, before: int32(before), found: slices.Grow(dst[:0], count), count: count, worst: Neighbour{math.Inf(1), math.MaxInt32}}
	if len(t.nodes) > 0 && count > 0 {
		s.visit(0, 0)
	}
	return s.found
}

type search struct {
	*Tree
	query  []float64
	before int32
	count  int
	found  []Neighbour
	worst  Neighbour // which a point must precede to be taken
}

// visit searches a node whose box is at the given distance, the nearer child first.
func (s *search) visit(at int32, distance float64) {
	n := &s.nodes[at]
	if n.earliest >= s.before || !(Neighbour{distance, n.earliest}).precedes(s.worst) {
		return
	}
	if n.right == 0 {
		for place := n.first; place < n.end && s.indices[place] < s.before; place++ {
			if candidate := (Neighbour{s.distance(s.query, int(place)), s.indices[place]}); candidate.precedes(s.worst) {
				s.take(candidate)
			}
		}
		return
	}
	near, far := at+1, n.right
	toNear, toFar := s.distanceToBox(s.query, near), s.distanceToBox(s.query, far)
	if toFar < toNear {
		near, far, toNear, toFar = far, near, toFar, toNear
	}
	s.visit(near, toNear)
	s.visit(far, toFar)
}

func (s *search) take(candidate Neighbour) {
	s.found = s.found[:min(len(s.found)+1, s.count)]
	found := s.found
	i := len(found) - 1
	for ; i > 0 && candidate.precedes(found[i-1]); i-- {
		found[i] = found[i-1]
	}
	if found[i] = candidate; len(found) == s.count {
		s.worst = found[len(found)-1]
	}
}
