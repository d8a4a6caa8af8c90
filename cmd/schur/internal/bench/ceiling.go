package bench

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/schur/schur/internal/run"
)

// A Ceiling is the best that the hardware did when driven flat out.
type Ceiling struct {
	Conditions
	run.Rates
}

// raise measures the hardware that a setup uses. Unlike a contender's time, each rate is the best
// ever seen, since it stands for a bound.
func (m Method) raise(ctx context.Context, c *Ceiling, s Setup) (err error) {
	m.Announce("ceilings, " + c.Precision)
	var block []byte
	if !s.OnGPU() {
		s.Backend, block = "cpu", bytes.Repeat([]byte{1}, 4*m.BatchBytes)
	}
	backend, err := s.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, backend.Close()) }()
	for range m.Rounds + 1 { // one to warm up
		rates, err := backend.(run.Gauge).Gauge(s.Element)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		if block != nil {
			rates.Memory = max(bandwidth(block, s.Threads, read), bandwidth(block, s.Threads, copyHalf))
		}
		c.Flops, c.Memory = max(c.Flops, rates.Flops), max(c.Memory, rates.Memory)
		c.Upload, c.Download = max(c.Upload, rates.Upload), max(c.Download, rates.Download)
	}
	return nil
}

// bandwidth returns the bytes per second at which threads visit their shares of a block of ones.
func bandwidth(block []byte, threads int, visit func([]byte)) float64 {
	var all sync.WaitGroup
	start := time.Now()
	for share := range slices.Chunk(block, (len(block)+threads-1)/threads) {
		all.Go(func() { visit(share) })
	}
	all.Wait()
	return float64(len(block)) / time.Since(start).Seconds()
}

// read searches in vain, which the standard library does with vector loads.
func read(ones []byte) {
	if bytes.IndexByte(ones, 0) >= 0 {
		panic("bench: a block of ones holds a zero")
	}
}

func copyHalf(block []byte) { copy(block, block[len(block)/2:]) }

// Share returns what share of the roofline a measurement reaches, and which ceiling bounds it
// there: "FMA", "memory" or "transfer". The share is 0 if a ceiling is unknown.
func (r *Report) Share(m *Measurement) (share float64, bound string) {
	i := slices.IndexFunc(r.Ceilings, func(c Ceiling) bool { return c.Conditions == m.Conditions })
	if i < 0 || !m.Timed() || r.Ceilings[i].Flops == 0 {
		return 0, ""
	}
	c := r.Ceilings[i]
	least, bound := m.Bytes/c.Memory, "memory"
	if m.Uploaded > 0 {
		least, bound = max(m.Uploaded/c.Upload, m.Downloaded/c.Download), "transfer"
	}
	if arithmetic := m.Flops / c.Flops; arithmetic > least {
		least, bound = arithmetic, "FMA"
	}
	return least / m.Median, bound
}
