package conformance

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
)

// An operation poses well-conditioned problems, at the size of a trial.
type operation[T engine.Float] struct {
	name string
	pose func(trial) problem[T]
}

// A problem is an operation with its shapes fixed.
type problem[T engine.Float] struct {
	arguments []argument
	via       invocation
	// define returns a member's results by the dense definition, in the invocation's order.
	define func(in []matrix) []matrix
	// distribution takes its place for draws, which come from streams of normal numbers of these widths.
	distribution func(in []matrix) normal
	streams      []int
	// spoil, if not nil, changes a member's arguments so that it must fail with refusal.
	spoil   func(in []matrix)
	refusal engine.Status
}

// An argument is drawn independently of the others, so that any may be shared.
type argument struct {
	name       string
	rows, cols int
	stack      int    // how many matrices lie one below another, if the operand has three axes
	source     source // nil if absent
	triangle   bool
	gappy      bool // some entries may be NaN without harm
	common     bool // always shared
}

func dense(name string, rows, cols int, from source) argument {
	return argument{name: name, rows: rows, cols: cols, source: from}
}

func triangular(name string, n int, from source) argument {
	return argument{name: name, rows: n, cols: n, source: from.lower(), triangle: true}
}

// onlyIf makes the argument absent unless it is wanted.
func (a argument) onlyIf(wanted bool) argument {
	if !wanted {
		a.source = nil
	}
	return a
}

// destination returns an empty result, and the call that fills it.
func (p problem[T]) destination(e *engine.Engine[T]) destination[T] {
	return open(p.via, p.arguments, e)
}

// A workload is a problem with numbers.
type workload[T engine.Float] struct {
	problem[T]
	shared  []bool     // by argument
	members [][]matrix // by member and argument; a shared argument's is one matrix
	status  []engine.Status
}

// draw makes count members. Each argument is shared with the given odds.
func (p problem[T]) draw(t trial, count int, sharing float64) workload[T] {
	w := workload[T]{problem: p}
	first := make([]matrix, len(p.arguments))
	for k, a := range p.arguments {
		if w.shared = append(w.shared, a.source == nil || a.common || t.Float64() < sharing); a.source != nil {
			first[k] = a.source(t.Rand, a.rows, a.cols)
		}
	}
	if !slices.Contains(w.shared, false) {
		count = 1
	}
	for range count {
		member := slices.Clone(first)
		for k, a := range p.arguments {
			if !w.shared[k] {
				member[k] = a.source(t.Rand, a.rows, a.cols)
			}
		}
		w.members = append(w.members, member)
	}
	w.status = make([]engine.Status, count)
	return w
}

func (p problem[T]) entries() int {
	total := 1
	for _, a := range p.arguments {
		if a.source != nil {
			total += a.rows * a.cols
		}
	}
	return total
}

// batches rounds the members to T, and returns them as exposed operands.
func (w workload[T]) batches(t trial) []engine.Batch[T] {
	batches := make([]engine.Batch[T], len(w.arguments))
	for k, a := range w.arguments {
		if a.source == nil {
			continue
		}
		var data []float64
		for i, member := range w.members {
			if i == 0 || !w.shared[k] {
				roundTo[T](member[k])
				data = append(data, member[k].data...)
			}
		}
		if w.shared[k] && len(w.members) == 0 {
			data = a.source(t.Rand, a.rows, a.cols).data
		}
		if input := exposedInput[T](t, a.name, data); w.shared[k] {
			batches[k] = engine.SharedMatrix(input, a.rows, a.cols)
		} else {
			batches[k] = engine.Matrices(input, len(w.members), a.rows, a.cols)
		}
	}
	return batches
}

func roundTo[T engine.Float](matrices ...matrix) {
	for _, m := range matrices {
		for i, x := range m.data {
			m.data[i] = float64(T(x))
		}
	}
}

func (w workload[T]) String() string {
	words := []string{fmt.Sprintf("%d members", len(w.members))}
	for k, a := range w.arguments {
		if a.source != nil {
			words = append(words, fmt.Sprintf("%s %d×%d%s", a.name, a.rows, a.cols, map[bool]string{true: " shared"}[w.shared[k]]))
		}
	}
	return strings.Join(words, ", ")
}

// memberOf returns one member of a batch on the host.
func memberOf[T engine.Float](b engine.Batch[T], member int) matrix {
	rows, cols := b.Dims()
	data := b.At(member)
	return tabulate(rows, cols, func(i, j int) float64 { return float64(data[i*cols+j]) })
}

// download returns a destination's outputs on the host.
func (s *suite[T]) download(t trial, d destination[T]) []engine.Batch[T] {
	var outputs []engine.Batch[T]
	for _, out := range d.outputs {
		host, err := s.engine.Download(*out)
		require.NoError(t, err)
		outputs = append(outputs, host)
	}
	return outputs
}

// requireStatuses checks both ways in which a call reports its members.
func requireStatuses(t trial, want, got []engine.Status, err error) {
	var failures []engine.Failure
	for member, status := range want {
		if status != engine.Solved {
			failures = append(failures, engine.Failure{Member: member, Status: status})
		}
	}
	var some *engine.BatchError
	if !errors.As(err, &some) {
		require.NoError(t, err)
		some = &engine.BatchError{Count: len(want)}
	}
	require.Len(t, got, len(want))
	for member := range want {
		require.Equal(t, want[member].String(), got[member].String(), "the status of member %d", member)
	}
	require.Equal(t, &engine.BatchError{Count: len(want), Failures: failures}, some)
}

// verify checks what a call left in a destination.
func (s *suite[T]) verify(t trial, w workload[T], d destination[T], err error) {
	requireStatuses(t, w.status, d.status(), err)
	outputs := s.download(t, d)
	order := 1
	for _, a := range w.arguments {
		order = max(order, a.rows, a.cols)
	}
	for member, in := range w.members {
		if w.status[member] != engine.Solved {
			for k, out := range outputs {
				isNumber := func(x T) bool { return !math.IsNaN(float64(x)) }
				require.False(t, slices.ContainsFunc(out.At(member), isNumber), "%s of the failed member %d is not all NaN", d.results[k], member)
			}
			continue
		}
		for k, want := range w.define(in) {
			require.Equal(t, !slices.Contains(w.shared, false), outputs[k].IsShared(), "whether %s is shared", d.results[k])
			rows, cols := d.declared(k)
			require.Equal(t, [2]int{want.rows, want.cols}, [2]int{rows, cols}, "the catalogue's shape of %s", d.results[k])
			// A determinant's error is that of n pivots, and a trace's that of n terms of either sign; any other is relative to the whole result.
			size := max(want.largest(), 0.25)
			if d.results[k] == "logdet" || d.results[k] == "grad_z_diag" && want.rows == 1 {
				size = max(size, float64(order))
			}
			if fault := departure(memberOf(outputs[k], member), want, s.tolerance(order)*size); fault != "" {
				t.Fatalf("member %d, %s: %s", member, d.results[k], fault)
			}
		}
	}
}

// tolerance is the relative error allowed in a problem of order n whose condition number is a few.
func (s *suite[T]) tolerance(n int) float64 {
	return 8 * (4 + math.Sqrt(float64(n))) * s.element.Epsilon()
}

// departure describes how got differs from want, if it does by more than the tolerance or in
// structure: a triangle's zeros and a symmetry must be exact.
func departure(got, want matrix, tolerance float64) string {
	if got.rows != want.rows || got.cols != want.cols {
		return fmt.Sprintf("is %d×%d, but should be %d×%d", got.rows, got.cols, want.rows, want.cols)
	}
	for i, x := range got.data {
		if !(math.Abs(x-want.data[i]) <= tolerance) {
			return fmt.Sprintf("entry (%d, %d) is %v, but should be %v ± %.2g", i/got.cols, i%got.cols, x, want.data[i], tolerance)
		}
	}
	if want.rows != want.cols || want.rows < 3 {
		return ""
	}
	for name, project := range map[string]func(matrix) matrix{"symmetric": matrix.mirrored, "triangular": matrix.zeroAbove} {
		if slices.Equal(project(want).data, want.data) && !slices.Equal(project(got).data, got.data) {
			return "is not exactly " + name
		}
	}
	return ""
}
