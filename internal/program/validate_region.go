package program

import "math"

// An interval is the whole numbers first, …, last.
type interval struct{ first, last int }

func only(i int) interval  { return interval{i, i} }
func below(n int) interval { return interval{0, n - 1} }

func (a interval) empty() bool { return a.first > a.last }
func (a interval) and(b interval) interval {
	return interval{max(a.first, b.first), min(a.last, b.last)}
}
func (a interval) plus(b interval) interval  { return interval{a.first + b.first, a.last + b.last} }
func (a interval) minus(b interval) interval { return a.plus(b.times(-1)) }

func (a interval) times(k int) interval {
	return interval{min(k*a.first, k*a.last), max(k*a.first, k*a.last)}
}

// over returns the t for which k·t is in a, which is not empty.
func (a interval) over(k int) interval {
	floor := func(x int) int { return (x - (x%k+k)%k) / k }
	switch {
	case k < 0:
		return a.times(-1).over(-k)
	case k > 0:
		return interval{-floor(-a.first), floor(a.last)}
	case a.and(only(0)).empty():
		return below(0)
	}
	return interval{math.MinInt, math.MaxInt}
}

// A region is the entries (i, j) for which i, j and j − i each lie in an interval. So six numbers
// give a block, a triangle, a diagonal or what those have in common, however large.
type region [3]interval

// The axes of a region.
const (
	byRow = iota
	byCol
	byDiagonal
)

func (p Point) coordinates() [3]int { return [3]int{p.Row, p.Col, p.Col - p.Row} }

func rectangle(rows, cols interval) region { return region{rows, cols, cols.minus(rows)} }

// within returns the entries of r whose coordinate on the axis lies in the interval. Its intervals
// are as short as they can be, so two regions meet if they overlap on every axis.
func (r region) within(axis int, a interval) region {
	if r[axis] = r[axis].and(a); r.empty() {
		return r
	}
	r[byRow] = r[byRow].and(r[byCol].minus(r[byDiagonal]))
	r[byCol] = r[byCol].and(r[byRow].plus(r[byDiagonal]))
	r[byDiagonal] = r[byDiagonal].and(r[byCol].minus(r[byRow]))
	return r
}

// from and upTo return the entries of r on one side of a row, a column or a diagonal, and on it.
func (r region) from(axis, first int) region { return r.within(axis, interval{first, math.MaxInt}) }
func (r region) upTo(axis, last int) region  { return r.within(axis, interval{math.MinInt, last}) }

func (r region) empty() bool { return r[byRow].empty() || r[byCol].empty() || r[byDiagonal].empty() }

func (r region) and(s region) region {
	for axis, a := range s {
		r = r.within(axis, a)
	}
	return r
}

func (r region) contains(s region) bool {
	return r[byRow].and(s[byRow]) == s[byRow] && r[byCol].and(s[byCol]) == s[byCol] && r[byDiagonal].and(s[byDiagonal]) == s[byDiagonal]
}

func (r region) transposed() region { return region{r[byCol], r[byRow], r[byDiagonal].times(-1)} }

// corner returns the first entry, row by row.
func (r region) corner() Point {
	return Point{r[byRow].first, r.upTo(byRow, r[byRow].first)[byCol].first}
}

// without yields what is left of r outside cut, in at most six pieces.
func (r region) without(cut region, yield func(region)) {
	if r.and(cut).empty() {
		yield(r)
		return
	}
	for axis, a := range cut {
		for _, piece := range [...]region{r.upTo(axis, a.first-1), r.from(axis, a.last+1)} {
			if !piece.empty() {
				yield(piece)
			}
		}
		r = r.within(axis, a)
	}
}

// meetings returns those of the turns t at which r, moved by t·move, meets s.
func (r region) meetings(move Point, s region, turns interval) interval {
	for axis, speed := range move.coordinates() {
		turns = turns.and(s[axis].minus(r[axis]).over(speed))
	}
	return turns
}

// counters holds the values that the counter at each depth takes.
type counters [MaxDepth]interval

// all returns the view's entries, numbered as the view numbers them.
func (v *View) all() region { return rectangle(below(v.Rows), below(v.Cols)) }

// strides returns Down and Across, or zero along an axis with one entry.
func (v *View) strides() (down, across Point) {
	if v.Rows > 1 {
		down = v.Down
	}
	if v.Cols > 1 {
		across = v.Across
	}
	return down, across
}

// origins returns where in its buffer the view starts, over the given turns.
func (v *View) origins(at *counters) region {
	r := rectangle(only(v.Origin.Row), only(v.Origin.Col))
	for depth, move := range &v.Moves {
		if move == (Point{}) {
			continue
		}
		for axis, speed := range move.coordinates() {
			r[axis] = r[axis].plus(at[depth].times(speed))
		}
	}
	return r
}

// toBuffer returns a region of the buffer that holds the view's entries r at all the given turns.
// It holds no others if the view is exact.
func (v *View) toBuffer(r region, at *counters) region {
	down, across := v.strides()
	image, perRow, perCol := v.origins(at), down.coordinates(), across.coordinates()
	for axis := range image {
		if perRow[axis] == -perCol[axis] {
			image[axis] = image[axis].plus(r[byDiagonal].times(perCol[axis]))
		} else {
			image[axis] = image[axis].plus(r[byRow].times(perRow[axis])).plus(r[byCol].times(perCol[axis]))
		}
	}
	return image
}

// fromBuffer returns the entries of the exact view that lie in the region r of its buffer.
func (v *View) fromBuffer(r region, at *counters) region {
	down, across := v.strides()
	entries, origin, perRow, perCol := v.all(), v.origins(at), down.coordinates(), across.coordinates()
	for axis := range r {
		switch offsets := r[axis].minus(origin[axis]); {
		case perCol[axis] == 0:
			entries = entries.within(byRow, offsets.over(perRow[axis]))
		case perRow[axis] == 0:
			entries = entries.within(byCol, offsets.over(perCol[axis]))
		default:
			entries = entries.within(byDiagonal, offsets.over(perCol[axis]))
		}
	}
	return entries
}

// exact reports whether v is one region over the given turns: a block, or a row, a column or a
// diagonal that may be repeated, which stays in one place.
func (v *View) exact(at *counters) bool {
	for depth, move := range &v.Moves {
		if move != (Point{}) && at[depth].first != at[depth].last {
			return false
		}
	}
	down, across := v.strides()
	line := down.plus(1, across)
	return v.Plain() || (down == Point{} || across == Point{}) && min(line.Row, line.Col) >= 0 && max(line.Row, line.Col) <= 1
}
