package run

// A ragged call's members have inputs of different lengths. They are sorted into buckets of about one
// length, and each bucket is cut into chunks that fit in a cache. A chunk is an ordinary call.

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
)

// Ragged describes the inputs whose length differs from member to member.
type Ragged[T program.Float] struct {
	// Offsets never fall. Member i has Offsets[i+1] − Offsets[i] rows.
	Offsets []int
	// RowEntries is how many numbers Gather makes of a row.
	RowEntries int
	// Gather adds the members' inputs to a call, padded to so many rows. It runs on several goroutines at once.
	Gather func(ctx context.Context, call *Call[T], members []int, rows int) error
	// Sources are what Gather reads, and so no result may overwrite.
	Sources [][]T
}

// Tuning. Sizes are in numbers.
const (
	cachedChunk  = 1 << 15 // half of a small L2 cache
	deviceChunk  = 1 << 23
	vectorOfMany = 16 // members that fill the widest vector
)

// bucket numbers the lengths 4, 8, 12, 16, 24, 32, 48, …, and returns the first that is at least n.
// So padding adds at most a half, and a million rows need three dozen programs.
func bucket(n int) (number, length int) {
	n = max(n, 1)
	octave := max(4, bits.Len(uint(n-1)))
	steps := (n-1)>>(octave-2) + 1
	return 2*(octave-4) + steps - 1, steps << (octave - 2)
}

// A chunk is some members of one bucket, in rising order.
type chunk struct {
	members []int
	rows    int
}

// RunRagged is Run for a call with ragged inputs besides those that it has read. Its results are on the host.
func (c *Call[T]) RunRagged(ctx context.Context, ragged Ragged[T], routes Routes) error {
	defer c.recycle()
	if err := c.check(ctx); err != nil {
		return err
	}
	count, regular := len(ragged.Offsets)-1, len(c.Inputs)
	if !c.members.Shared && c.members.Count != count {
		i := slices.IndexFunc(c.Inputs, func(in Input[T]) bool { return in.Batch.present && !in.Batch.layout.Shared })
		return BadOperand("batch sizes differ: Offsets has %d members, but %s has %d", count, c.Inputs[i].Name, c.members.Count)
	}
	c.members.Count, c.members.Shared = count, false
	if err := c.runner.enter(); err != nil {
		return err
	}
	defer c.runner.leave()
	key := len(c.key)
	if err := c.prepareRagged(ctx, &ragged, routes); err != nil {
		return err
	}
	err := c.bind(ctx)
	if err == nil {
		err = c.solveChunks(ctx, &raggedJob[T]{Ragged: ragged, call: c, key: c.key[:key], regular: regular, routes: routes})
	}
	return c.finish(err)
}

// prepareRagged checks the shapes and learns those of the results, from a member of no rows.
func (c *Call[T]) prepareRagged(ctx context.Context, ragged *Ragged[T], routes Routes) (err error) {
	regular := len(c.Inputs)
	c.inPlace = c.updatesInPlace() // which the copies from a device would hide
	if err := ragged.Gather(ctx, c, nil, 0); err != nil {
		return err
	}
	for i := range c.Inputs {
		if in := &c.Inputs[i].Batch; i >= regular {
			in.layout.Count, in.layout.Shared = 1, true
		} else if in.Home() != nil {
			if *in, err = in.Downloaded(); err != nil {
				return err
			}
		}
	}
	if err := c.prepare(ctx, routes); err != nil {
		return err
	}
	c.Inputs = c.Inputs[:regular]
	for _, source := range ragged.Sources {
		c.Read(Input[T]{Batch: OnHost(source, Layout{Count: 1, Rows: len(source), Cols: 1, Shared: true})})
	}
	return nil
}

// A raggedJob is what the goroutines of a ragged call share.
type raggedJob[T program.Float] struct {
	Ragged[T]
	call    *Call[T]
	key     []byte
	regular int // how many inputs are not ragged
	routes  Routes

	chunks []chunk
	next   atomic.Int64
	serial bool
}

// cut returns the chunks, the longest first. They depend on shapes alone, and not on the number of threads.
func (j *raggedJob[T]) cut(w *workspace[T]) []chunk {
	count := len(j.Offsets) - 1
	var starts, lengths [2 * bits.UintSize]int
	for member := range count {
		number, length := bucket(j.Offsets[member+1] - j.Offsets[member])
		starts[number]++
		lengths[number] = length
	}
	for number := 1; number < len(starts); number++ {
		starts[number] += starts[number-1]
	}
	w.order, w.chunks = slices.Grow(w.order[:0], count)[:count], w.chunks[:0]
	for member := count - 1; member >= 0; member-- {
		number, _ := bucket(j.Offsets[member+1] - j.Offsets[member])
		starts[number]--
		w.order[starts[number]] = member
	}
	for number, end := len(starts)-1, count; end > 0; number, end = number-1, starts[number] {
		for members := range slices.Chunk(w.order[starts[number]:end], j.chunkMembers(lengths[number])) {
			w.chunks = append(w.chunks, chunk{members, lengths[number]})
		}
	}
	return w.chunks
}

// chunkMembers returns how many members of so many rows make a chunk. It lets them fill a vector, within reason.
func (j *raggedJob[T]) chunkMembers(rows int) int {
	c, entries, budget := j.call, 1+rows*j.RowEntries, cachedChunk
	for _, in := range c.Inputs[:j.regular] {
		if !in.Batch.layout.Shared {
			entries += in.Batch.layout.Rows * in.Batch.layout.Cols
		}
	}
	for _, out := range c.route.outputs {
		entries += out.Size()
	}
	if _, isDevice := c.runner.backend.(Device); isDevice {
		budget = deviceChunk
	}
	return max(1, budget/entries/vectorOfMany*vectorOfMany, min(vectorOfMany, 8*budget/entries))
}

func (c *Call[T]) solveChunks(ctx context.Context, j *raggedJob[T]) error {
	w, threads := c.workspace(), 1
	if cap(w.order) < c.members.Count && !memory.Fits(8*c.members.Count) {
		return fmt.Errorf("a batch of %d members is %w", c.members.Count, ErrTooLarge)
	}
	j.chunks = j.cut(w)
	if host, is := c.runner.backend.(Threaded); is {
		threads = max(1, min(host.Threads(), len(j.chunks)))
	}
	for len(w.workers) < threads {
		w.workers = append(w.workers, new(chunkWorker[T]))
	}
	j.serial = threads > 1
	var helpers sync.WaitGroup
	for _, worker := range w.workers[1:threads] {
		helpers.Go(func() { worker.work(ctx, j) })
	}
	w.workers[0].work(ctx, j)
	helpers.Wait()

	var err error
	for _, worker := range w.workers[:threads] {
		err, c.redone = cmp.Or(err, worker.err), c.redone+worker.redone
	}
	if c.listFailed(); err != nil || len(c.flagged) == 0 {
		return err
	}
	c.inherit(c.job.Status)
	return c.failure(c.job.Status)
}

// A chunkWorker takes chunks on one goroutine.
type chunkWorker[T program.Float] struct {
	call       Call[T]
	selections []selection[T]
	outputs    []Batch[T]
	status     []program.Status

	redone int
	err    error
}

func (w *chunkWorker[T]) work(ctx context.Context, j *raggedJob[T]) {
	outputs := len(j.call.Outputs)
	w.selections = slices.Grow(w.selections[:0], j.regular+outputs)[:j.regular+outputs]
	w.outputs = slices.Grow(w.outputs[:0], outputs)[:outputs]
	defer clear(w.selections)
	defer clear(w.outputs)
	w.redone, w.err = 0, nil
	for i := j.next.Add(1) - 1; i < int64(len(j.chunks)); i = j.next.Add(1) - 1 {
		if err := w.solve(ctx, j, j.chunks[i]); !Completed(err) {
			w.err = err
			j.next.Store(int64(len(j.chunks)))
		}
	}
}

// solve runs a chunk as a call on selections of the whole one's inputs and outputs.
func (w *chunkWorker[T]) solve(ctx context.Context, j *raggedJob[T], part chunk) error {
	whole, c := j.call, &w.call
	defer c.reset()
	c.runner, c.name, c.key = whole.runner, whole.name, append(c.key, j.key...)
	c.Settings, c.Screen, c.Status = Settings{Choices: whole.Settings.Choices}, whole.Screen, &w.status
	c.members, c.job.Serial, c.job.Cached = Layout{Count: len(part.members), Rows: 1, Cols: 1}, j.serial, true
	selected := func(s *selection[T], layout Layout, of Memory) Batch[T] {
		if layout.Shared {
			return Batch[T]{layout: layout, host: memory.Numbers[T](of.Host), present: true}
		}
		*s = selection[T]{members: part.members, host: memory.Numbers[T](of.Host)}
		layout.Count = len(part.members)
		return Batch[T]{layout: layout, selection: s, present: true}
	}
	for i, in := range whole.Inputs[:j.regular] {
		if in.Batch.present {
			in.Batch = selected(&w.selections[i], in.Batch.layout, whole.job.Inputs[i])
		}
		c.Read(in)
	}
	for i, out := range whole.Outputs {
		if w.outputs[i] = (Batch[T]{}); out.Batch.present {
			w.outputs[i] = selected(&w.selections[j.regular+i], out.Batch.layout, whole.job.Outputs[i])
		}
		c.Write(Output[T]{out.Name, &w.outputs[i]})
	}
	if err := j.Gather(ctx, c, part.members, part.rows); err != nil {
		return err
	}
	err := c.perform(ctx, j.routes)
	if w.redone += c.redone; err != nil && Completed(err) {
		for i, member := range part.members {
			whole.job.Status[member] = w.status[i]
		}
	}
	return err
}
