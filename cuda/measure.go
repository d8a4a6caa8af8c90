package cuda

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Taken reports the routes by which steps have run so far, since asking for Fused does not ensure it.
func (b *backend) Taken() (fused, vendor bool) { return b.ranFused.Load(), b.ranVendor.Load() }

// Time returns the time between an event before work and one after it. Every call waits for the card,
// so that includes what the host does between launches.
func (b *backend) Time(work func() error) (time.Duration, error) {
	return b.between(func(step func() error) error { return b.exclusive(context.Background(), step) }, work)
}

// timeQueued times what a caller that holds the card puts on the first lane.
func (b *backend) timeQueued(queue func() error) (time.Duration, error) {
	return b.between(func(step func() error) error { return step() }, queue)
}

// between runs work between two events on the first lane, and does its own steps through onCard.
func (b *backend) between(onCard func(func() error) error, work func() error) (elapsed time.Duration, err error) {
	events, err := driver.OpenEvents()
	if err != nil {
		return 0, err
	}
	var marks [2]driver.Event
	for i := range marks {
		if err := onCard(func() (err error) { marks[i], err = events.Create(); return err }); err != nil {
			return 0, err
		}
		defer func() { err = cmp.Or(err, onCard(func() error { return events.Destroy(marks[i]) })) }()
	}
	// Waiting for the first event keeps a driver that batches its commands from stamping it late.
	l := b.lanes[0]
	mark := func(i int) error { return cmp.Or(events.Record(marks[i], l.queue()), l.wait()) }
	if err := onCard(func() error { return mark(0) }); err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	err = onCard(func() (err error) {
		if err = mark(1); err == nil {
			elapsed, err = events.Elapsed(marks[0], marks[1])
		}
		return err
	})
	return elapsed, err
}

// The burst of arithmetic. Each thread advances independent sums, and stores their total.
const (
	peakThreads, peakBlocksEach = 256, 8 // blocks for each multiprocessor
	peakSums, peakUnrolled      = 8, 32

	peakSource = `using real = %s;
constexpr int kSums = %d, kUnrolled = %d;
extern "C" __global__ void __launch_bounds__(%d) schur_peak(long long totals, long long turns, long long one) {
  const real x = real(one);
  real sums[kSums], total = 0;
  for (int i = 0; i < kSums; i++) sums[i] = real(threadIdx.x + i);
  for (int turn = 0; turn < int(turns); turn++) {
#pragma unroll
    for (int i = 0; i < kUnrolled * kSums; i++) sums[i %% kSums] = sums[i %% kSums] * x + x;
  }
  for (int i = 0; i < kSums; i++) total += sums[i];
  reinterpret_cast<real*>(totals)[blockIdx.x * blockDim.x + threadIdx.x] = total;
}
`
)

func peak(element program.Element) string {
	number := map[program.Element]string{program.Float64: "double", program.Float32: "float"}[element]
	return fmt.Sprintf(peakSource, number, peakSums, peakUnrolled, peakThreads)
}

// Gauge measures FMAs outside the tensor cores, a copy within the card, and copies from and to page-locked memory.
func (b *backend) Gauge(element program.Element) (run.Rates, error) {
	const turns = 1024
	return b.gauge(element, turns, min(b.card.Memory/16, 1<<30), b.limits.staging)
}

func (b *backend) gauge(element program.Element, turns, copied, transferred int) (rates run.Rates, err error) {
	kernel, blocks, l := b.binary(peak(element), 0), peakBlocksEach*b.card.Processors, b.lanes[0]
	err = b.exclusive(context.Background(), func() error {
		block, err := b.reserve(max(2*copied, transferred, blocks*peakThreads*element.Bytes()))
		if err != nil {
			return err
		}
		defer b.resident.Put(block)
		host, err := l.pinned(transferred)
		if err != nil {
			return err
		}
		for _, burst := range []struct {
			rate   *float64
			amount float64
			queue  func() error
		}{
			{&rates.Flops, 2 * peakSums * peakUnrolled * peakThreads * float64(blocks) * float64(turns), func() error {
				return l.launch(kernel, "schur_peak", blocks, peakThreads, []int64{int64(block), int64(turns), 1})
			}},
			{&rates.Upload, float64(transferred), func() error { return b.card.ToDevice(block, host, l.queue()) }},
			{&rates.Download, float64(transferred), func() error { return b.card.ToHost(host, block, l.queue()) }},
			{&rates.Memory, 2 * float64(copied), func() error { return b.card.Copy(block.Add(copied), block, copied, l.queue()) }},
		} {
			if err := burst.queue(); err != nil { // loads the kernel, and wakes the card
				return err
			}
			elapsed, err := b.timeQueued(burst.queue)
			if err != nil {
				return err
			}
			*burst.rate = burst.amount / elapsed.Seconds()
		}
		return nil
	})
	return rates, err
}
