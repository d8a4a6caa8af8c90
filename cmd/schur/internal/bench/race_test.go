package bench

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/testkit/workload"
)

// scripted solves its problem, and claims whatever times it is told to.
type scripted struct {
	workload.Solver
	name  string
	calls []time.Duration // of one call in each run; the last goes on
	lazy  int             // unless 0, the run in which it does nothing
	log   *strings.Builder
	runs  int
}

func (s *scripted) Time(ctx context.Context, repeats int) (time.Duration, error) {
	s.log.WriteString(s.name)
	call := s.calls[min(s.runs, len(s.calls)-1)]
	if s.runs++; s.runs == s.lazy {
		return call, nil
	}
	return time.Duration(repeats) * call, s.Run(ctx)
}

func (s *scripted) Close() error {
	s.log.WriteString(strings.ToUpper(s.name))
	return nil
}

const members = 10

func race(t *testing.T, m Method, runners ...*scripted) (results []*Measurement, log string, err error) {
	t.Helper()
	p, err := workload.Task{Operation: workload.Woodbury, Size: workload.Size{N: 4, M: 2}}.Generate(t.Context(), members)
	require.NoError(t, err)
	var order strings.Builder
	var entries []Entry
	for _, s := range runners {
		s.Solver, s.log = p.Looping(1), &order
		entries = append(entries, func(context.Context) (Contender, error) { return Contender{Runner: s, Problem: p, Name: s.name}, nil })
	}
	results, err = m.Race(t.Context(), entries...)
	return results, order.String(), err
}

func TestRoundsInterleaveAfterAWarmUp(t *testing.T) {
	slow := &scripted{name: "a", calls: []time.Duration{time.Hour, 30 * time.Second, 10 * time.Second, 20 * time.Second}}
	results, log, err := race(t, Method{Rounds: 3, Sample: time.Second}, slow, &scripted{name: "b", calls: []time.Duration{time.Hour}})
	require.NoError(t, err)
	assert.Equal(t, "ab"+"ab"+"ba"+"ab"+"AB", log)
	assert.Equal(t, []float64{3, 1, 2}, results[0].Samples)
	assert.InDelta(t, 2, results[0].Median, 0)
	assert.InDelta(t, 0.5, results[0].Spread, 0)
}

func TestAShortCallIsRepeatedToFillASample(t *testing.T) {
	results, _, err := race(t, Method{Rounds: 1, Sample: time.Second}, &scripted{calls: []time.Duration{2 * time.Second, time.Millisecond}})
	require.NoError(t, err)
	assert.InDelta(t, 1500, results[0].Repeats, 500)
	assert.InEpsilon(t, 1e-3/members, results[0].Median, 1e-9)
}

func TestPatienceCutsOnlyTheSlow(t *testing.T) {
	results, _, err := race(t, Method{Rounds: 5, Patience: time.Minute},
		&scripted{calls: []time.Duration{40 * time.Second}}, &scripted{calls: []time.Duration{time.Second}})
	require.NoError(t, err)
	assert.Len(t, results[0].Samples, 2)
	assert.Len(t, results[1].Samples, 5)
}

func TestEveryRunIsChecked(t *testing.T) {
	for lazy := 1; lazy <= 4; lazy++ {
		_, log, err := race(t, Method{Rounds: 3}, &scripted{name: "cheat", calls: []time.Duration{time.Second}, lazy: lazy})
		require.ErrorIs(t, err, workload.ErrWrong)
		assert.ErrorContains(t, err, "woodbury:4x2, cheat, float64")
		assert.Equal(t, strings.Repeat("cheat", lazy)+"CHEAT", log)
	}
}

func TestAFullBatchFillsItsBytesUnlessArithmeticRules(t *testing.T) {
	tasks, err := workload.Tasks("solve:4", "gp:256x1")
	require.NoError(t, err)
	m := Method{BatchBytes: 1 << 20}
	p, err := m.FullBatch(t.Context(), tasks[0], Setup{Element: program.Float32})
	require.NoError(t, err)
	assert.InEpsilon(t, m.BatchBytes, p.Count*4*(16+4+4+1), 0.05)
	p, err = m.FullBatch(t.Context(), tasks[1], Setup{})
	require.NoError(t, err)
	assert.Less(t, p.Count, 8)
}

func TestTheSimulatorIsCheckedAndNeverTimed(t *testing.T) {
	tasks, err := workload.Tasks("solve:4")
	require.NoError(t, err)
	r, simulator := Report{Method: Method{Rounds: 2}}, Setup{Backend: "cpu", Element: program.Float32, Simulated: true}
	require.NoError(t, r.MeasureThroughput(t.Context(), []Setup{simulator}, tasks))
	assert.Empty(t, r.Ceilings)
	assert.False(t, slices.ContainsFunc(r.Throughput, (*Measurement).Timed))
	assert.Positive(t, r.Throughput[0].Error)
	assert.ErrorIs(t, r.MeasurePaths(t.Context(), []Course{{Rivalry: Rivalries[0], Setup: simulator}}), ErrSimulated)
}
