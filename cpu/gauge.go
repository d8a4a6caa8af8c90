package cpu

import (
	"time"
	"unsafe"

	"github.com/schur/schur/cpu/internal/abi"
	"github.com/schur/schur/cpu/internal/team"
	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
)

// Gauge measures the rate of arithmetic on all the backend's threads. Portable code has no kernel for that.
func (b *backend) Gauge(element program.Element) (run.Rates, error) {
	set := b.isa.Sets[element]
	if set == nil {
		return run.Rates{}, b.refusal
	}
	const turns, callsEach = 1 << 15, 256 // a call takes about 0.1 ms
	calls, args := callsEach*b.threads, abi.Args{Count: [3]int{turns}, Scalar: 1}
	frames := make([]abi.Frame, b.threads)
	for i := range frames {
		frames[i].Bases = []unsafe.Pointer{unsafe.Pointer(new([memory.Line]byte))}
	}
	start := time.Now()
	team.Team{Size: b.threads}.Each(calls, func(thread, _ int) { set.Peak(&args, &frames[thread]) })
	flops := 2 * float64(set.Lanes*abi.PeakSums*turns) * float64(calls)
	return run.Rates{Flops: flops / time.Since(start).Seconds()}, nil
}
