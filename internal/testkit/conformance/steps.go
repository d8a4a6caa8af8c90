package conformance

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/schur/schur/internal/memory"
	"github.com/schur/schur/internal/program"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/testkit/reference"
)

// A stepCase adds operands to a testProgram, and returns what to do with them.
type stepCase struct {
	name  string
	stage func(*testProgram) body
}

func (s *suite[T]) steps(t *testing.T) {
	for i, c := range slices.Concat(entryCases, matrixCases, flowCases) {
		s.sweep(t, c.name, s.sizesFor(i), func(t trial) { s.compareWithReference(t, c) })
	}
	if s.Long > 0 {
		s.sweep(t, longSums.name, []int{s.Long / 50, s.Long + 1}, func(t trial) { s.compareWithReference(t, longSums) })
	}
}

// compareWithReference runs one testProgram on the backend and on the reference, and compares them.
func (s *suite[T]) compareWithReference(t trial, c stepCase) {
	test := newTestProgram(t, s.element)
	p := test.build(c.stage(test))
	job := run.Job{Count: t.count(int(p.Bytes(2)-p.Bytes(1)) / s.element.Bytes()), Seed: t.Uint64(), First: t.IntN(2) * t.IntN(1<<31-1)}
	job.Status = make([]program.Status, job.Count)
	if t.IntN(4) == 0 {
		job.Members = t.Perm(job.Count)[:1+t.IntN(job.Count)]
		slices.Sort(job.Members)
	}
	t.Logf("%d of %d members, %v", job.Len(), job.Count, test)

	var inputs [][]float64
	for _, o := range test.operands {
		data := o.stored(t.Rand, test.turns).data
		for member := 1; member < job.Count && !o.shared; member++ {
			data = append(data, o.stored(t.Rand, test.turns).data...)
		}
		job.Inputs = append(job.Inputs, run.Memory{Host: memory.Bytes(exposedInput[T](t, o.name, data))})
		inputs = append(inputs, data)
	}
	for i := range test.outputs {
		buffer, _ := p.Output(i)
		job.Outputs = append(job.Outputs, run.Memory{Host: memory.Bytes(exposed[T](t, job.Count*buffer.Size()))})
	}
	failed := s.execute(t, p, job)

	machine := reference.Start(p, inputs, job.Seed)
	machine.First = job.First
	for member := range job.Count {
		status, want := program.Solved, map[int][]reference.Number(nil)
		if _, listed := slices.BinarySearch(job.Members, member); listed || job.Members == nil {
			status, want = machine.Run(member)
		}
		if job.Status[member] != status {
			t.Fatalf("member %d is %v, but should be %v", member, job.Status[member], status)
		}
		if status != program.Solved {
			failed--
			continue
		}
		for i, label := range test.outputs {
			buffer, _ := p.Output(i)
			got := memory.Numbers[T](job.Outputs[i].Host)[member*buffer.Size():][:buffer.Size()]
			for k := 0; test.exact && k < len(want[i]); k++ {
				want[i][k].Tolerance = 0.01
			}
			if fault := mismatch(got, want[i], buffer.Cols); fault != "" {
				t.Fatalf("member %d, %s (%d×%d): %s", member, label, buffer.Rows, buffer.Cols, fault)
			}
		}
	}
	require.Zero(t, failed, "the count of failed members, less the true one")
}

// mismatch describes how got falls short, if it does. A member that was not run has no want.
func mismatch[T program.Float](got []T, want []reference.Number, cols int) string {
	if want == nil && written(got) {
		return "written, though the member was not listed"
	}
	first, wrong := 0, 0
	for i, number := range slices.Backward(want) {
		if !number.Admits(float64(got[i])) {
			first, wrong = i, wrong+1
		}
	}
	if wrong == 0 {
		return ""
	}
	return fmt.Sprintf("entry (%d, %d) is %v, but should be %v ± %.2g; %d are wrong",
		first/cols, first%cols, got[first], want[first].X, want[first].Tolerance, wrong)
}

// execute runs a job whose operands are on the host. On a device, it moves some there and back.
func (s *suite[T]) execute(t trial, p *program.Program, job run.Job) (failed int) {
	plan, err := s.backend.Compile(p)
	require.NoError(t, err)
	hostOutputs := job.Outputs
	if device, ok := s.backend.(run.Device); ok && t.coin() {
		job.Inputs, job.Outputs = slices.Clone(job.Inputs), slices.Clone(job.Outputs)
		for i := range job.Inputs {
			if i == 0 || t.coin() {
				job.Inputs[i] = resident(t, device, job.Inputs[i])
			}
		}
		for i := range job.Outputs {
			job.Outputs[i] = resident(t, device, job.Outputs[i])
		}
	}
	failed, err = plan.Run(t.Context(), &job)
	require.NoError(t, err)
	for i, out := range job.Outputs {
		if out.Device != nil {
			require.NoError(t, out.Device.Download(hostOutputs[i].Host))
		}
	}
	return failed
}

func resident(t trial, device run.Device, operand run.Memory) run.Memory {
	storage, err := device.Allocate(len(operand.Host))
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, storage.Close()) })
	require.NoError(t, storage.Upload(operand.Host))
	return run.Memory{Device: storage}
}
