package codegen

import (
	"fmt"
	"math"
	"math/bits"
	"strings"

	"github.com/schur/schur/internal/program"
)

// A StepKernel names a kernel of the vendor route.
type StepKernel string

// The kernels of stepwise.cuh.
const (
	Copy     StepKernel = "copy"
	Map      StepKernel = "map"
	Reduce   StepKernel = "reduce"
	Distance StepKernel = "distance"
	Gather   StepKernel = "gather"
	Scatter  StepKernel = "scatter"
	Smallest StepKernel = "smallest"
	Normal   StepKernel = "normal"
	Check    StepKernel = "check"
	Loss     StepKernel = "loss"
	Order    StepKernel = "order"
	Point    StepKernel = "point"
	Pick     StepKernel = "pick"
	Place    StepKernel = "place"
)

// Symbol is the kernel's name in its module.
func (k StepKernel) Symbol() string { return "schur_" + string(k) }

// StepThreads is the size of a step kernel's blocks.
const StepThreads = 256

// stepBlocks on a multiprocessor leave a thread 64 registers.
const stepBlocks = 4

// Stepwise returns the source of the vendor route's module.
func Stepwise(element program.Element) string {
	parameters := make([]string, len(Arguments{Team: 1}.Words()))
	for i := range parameters {
		parameters[i] = fmt.Sprint("w", i)
	}
	var w writer
	w.prelude(element, "stepwise.cuh")
	w.line(`static_assert(sizeof(Arguments) == %d * sizeof(word), "the host passes other arguments");`, len(parameters))
	for _, k := range []StepKernel{Copy, Map, Reduce, Distance, Gather, Scatter, Smallest, Normal, Check, Loss, Order, Point, Pick, Place} {
		w.kernel(k.Symbol(), StepThreads, stepBlocks, parameters, func() {
			w.line("const Arguments args{%s};", strings.Join(parameters, ", "))
			w.line("step::%s(Team{args});", k)
		})
	}
	return w.String()
}

// An Operand is a strided matrix of each member, on the device. Strides count elements.
type Operand struct {
	Address                        int64
	Rows, Cols, Down, Across, Each int
}

// T returns the transpose.
func (o Operand) T() Operand { return Operand{o.Address, o.Cols, o.Rows, o.Across, o.Down, o.Each} }

// Diagonal returns the diagonal of a square operand, as a column.
func (o Operand) Diagonal() Operand {
	return Operand{o.Address, o.Rows, 1, o.Down + o.Across, 0, o.Each}
}

// Arguments is what every step kernel takes, as in stepwise.cuh.
type Arguments struct {
	Batch    Batch
	Team     int // threads for each member: a power of two
	Kind     int
	Part     program.Part
	Lanes    int
	Bound    float64
	Operands []Operand // at most 4; the last stands in for those that are missing
}

// Words returns the arguments of the launch.
func (a Arguments) Words() []int64 {
	words := append(a.Batch.Words(),
		int64(bits.TrailingZeros(uint(a.Team))), int64(a.Kind), int64(a.Part), int64(a.Lanes), int64(math.Float64bits(a.Bound)))
	var o Operand
	for i := range 4 {
		if i < len(a.Operands) {
			o = a.Operands[i]
		}
		words = append(words, o.Address, int64(o.Rows), int64(o.Cols), int64(o.Down), int64(o.Across), int64(o.Each))
	}
	return words
}
