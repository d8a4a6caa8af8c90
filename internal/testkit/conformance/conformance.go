// Package conformance is the suite that every backend must pass, in both precisions.
//
// Its first layer runs small programs and compares them with package reference; its second
// checks each operation against the mathematics. Everything is seeded by the name of its
// subtest, so -run repeats a failure alone, and -v shows the case that was running at a crash.
// SCHUR_CONFORMANCE_ROUNDS=n runs every case n times at every size, with more sizes and larger batches.
package conformance

import (
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/program"
)

// Config says how much of the suite to run. Start from [Full] or [Brief].
type Config struct {
	// Sizes are the lengths of axes, in rising order.
	Sizes []int
	// Stride thins the sizes that a case takes in turn for its main axis. At 2, it takes every other
	// one in float64 and the rest in float32.
	Stride int
	// Counts are the batch sizes to choose from, in rising order.
	Counts []int
	// Work is about how many numbers a case may hold, which limits its other axes and its count.
	Work int
	// Long is the length of the axis in the tests of long sums; 0 skips them.
	Long int

	// Skip gives the reason to skip a case, by the end of its name, as in "float64/steps/lu".
	Skip map[string]string
	// Shards, unless 0, splits the sweeps over sizes into that many parts, of which only number Shard runs.
	Shard, Shards int
	// Guarded puts an inaccessible page right before or right after every operand.
	Guarded bool
	// WithThreads, if not nil, opens the backend with a number of threads, and adds what is
	// promised of a CPU: bits that depend on nothing but the member, and no allocation
	// that grows with the batch.
	WithThreads func(n int) engine.Backend
}

// Full covers both sides of every vector, block and tile edge. With -short or -race it takes fewer sizes.
func Full() Config {
	c := Config{
		Sizes:  []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 15, 16, 17, 23, 24, 25, 31, 32, 33, 47, 49, 63, 64, 65, 97, 127, 129, 257},
		Counts: []int{1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 515},
		Stride: 2,
		Work:   12_000,
		Long:   100_000,
	}
	if rounds() > 1 {
		c.Sizes, c.Stride, c.Work = append(c.Sizes, 10, 14, 18, 19, 48, 96, 128, 191, 193, 255, 256, 300, 520), 1, 200_000
		slices.Sort(c.Sizes)
	}
	if testing.Short() || raceDetector {
		c.Sizes, c.Work, c.Long = []int{1, 4, 9, 33}, 2000, 0
	}
	return c
}

// Brief suits a backend that is slow to compile or to run.
func Brief() Config { return Config{Sizes: []int{5, 33}, Counts: []int{1, 3, 9, 35}, Work: 4000} }

func (c Config) isBrief() bool { return len(c.Sizes) <= len(Brief().Sizes) }

func rounds() int {
	n, _ := strconv.Atoi(os.Getenv("SCHUR_CONFORMANCE_ROUNDS"))
	return max(1, n)
}

// Run runs the suite on backends from open, and closes them.
func Run(t *testing.T, open func() engine.Backend, config Config) {
	t.Run("float64", func(t *testing.T) { newSuite[float64](t, open, config).run(t) })
	t.Run("float32", func(t *testing.T) { newSuite[float32](t, open, config).run(t) })
}

// A suite is one backend in one precision.
type suite[T engine.Float] struct {
	Config
	element program.Element
	backend engine.Backend
	engine  *engine.Engine[T]
}

func newSuite[T engine.Float](t *testing.T, open func() engine.Backend, config Config) *suite[T] {
	s := &suite[T]{Config: config, element: program.ElementOf[T](), backend: open()}
	s.engine = engine.New[T](s.backend)
	t.Cleanup(func() { require.NoError(t, s.engine.Close()) })
	return s
}

func (s *suite[T]) run(t *testing.T) {
	t.Run("steps", s.steps)
	t.Run("linalg", func(t *testing.T) { s.operations(t, linearAlgebra[T]()) })
	t.Run("guards", s.guards)
	t.Run("factors", s.factors)
	t.Run("uneven", s.unevenMembers)
	t.Run("properties", s.properties)
	t.Run("posteriors", s.posteriors)
}

// sizesFor returns the sizes that the numbered case takes.
func (s *suite[T]) sizesFor(number int) []int {
	var sizes []int
	for i, n := range s.Sizes {
		if (i+number+int(s.element))%max(1, s.Stride) == 0 {
			sizes = append(sizes, n)
		}
	}
	return sizes
}

// A trial is one case at one size, with random numbers of its own.
type trial struct {
	*testing.T
	*rand.Rand
	config Config
	n      int // the length of the main axis
}

func nameInSuite(t *testing.T) string { return t.Name()[strings.LastIndex(t.Name(), "/float")+1:] }

// newTrial seeds a trial by its name within the suite, so that all backends get the same cases.
func newTrial(t *testing.T, config Config, n int) trial {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(nameInSuite(t)))
	return trial{t, rand.New(rand.NewPCG(hash.Sum64(), 0)), config, n}
}

// sweep runs a case once for each size, up to the first that fails.
func (c Config) sweep(t *testing.T, name string, sizes []int, try func(trial)) {
	t.Run(name, func(t *testing.T) {
		for ending, reason := range c.Skip {
			if strings.HasSuffix(t.Name(), ending) {
				t.Skip(reason)
			}
		}
		if c.Shards > 0 && int(crc32.ChecksumIEEE([]byte(nameInSuite(t)))>>1)%c.Shards != c.Shard {
			t.Skip("in another shard")
		}
		for round := range rounds() {
			for _, n := range sizes {
				if !t.Run(fmt.Sprintf("n=%d,round=%d", n, round), func(t *testing.T) { try(newTrial(t, c, n)) }) {
					return
				}
			}
		}
	})
}

func (t trial) coin() bool { return t.IntN(2) == 0 }

// size picks the length of another axis, each step along which costs the given number of entries.
func (t trial) size(cost int) int {
	fitting := []int{1, 2, 3}
	for _, n := range t.config.Sizes {
		if n*cost <= t.config.Work {
			fitting = append(fitting, n)
		}
	}
	return fitting[t.IntN(len(fitting))]
}

// count picks a batch size for members of the given number of entries, favouring the largest that fit.
func (t trial) count(entries int) int {
	counts, fitting := t.config.Counts, 1
	for fitting < len(counts) && (counts[fitting]*entries <= t.config.Work || fitting == 1 && entries <= t.config.Work*4) {
		fitting++
	}
	return counts[max(t.IntN(fitting), t.IntN(fitting), t.IntN(fitting))]
}

// SkipUnderRaceDetector skips a test that counts allocations.
func SkipUnderRaceDetector(t testing.TB) {
	if raceDetector {
		t.Skip("the race detector allocates")
	}
}
