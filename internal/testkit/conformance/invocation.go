package conformance

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/catalog"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/shape"
)

// An invocation says how the catalogue solves a problem. Arguments and parameters go by name to
// whichever operations have them.
type invocation struct {
	chain   []string // of operations, each of which takes what the one before keeps
	values  catalog.Values
	results []string // of the last, in the order of the definition
}

// invoke takes the names of the operations and of the results, each separated by spaces.
func invoke(chain, results string) invocation {
	return invocation{strings.Fields(chain), catalog.Values{}, strings.Fields(results)}
}

// with sets a parameter.
func (v invocation) with(name string, value any) invocation {
	v.values = maps.Clone(v.values)
	v.values[name] = value
	return v
}

// A destination is an invocation's results on one engine, and the call that fills them.
type destination[T engine.Float] struct {
	invocation
	arguments []argument
	calls     []*catalog.Call[T]
	outputs   []*engine.Batch[T]
}

// open binds the invocation to an engine. It panics if the catalogue refuses the arguments' shapes.
func open[T engine.Float](v invocation, arguments []argument, e *engine.Engine[T]) destination[T] {
	d, kept := destination[T]{invocation: v, arguments: arguments}, map[string]shape.Shape{}
	for _, name := range v.chain {
		op, shapes, values := catalog.Find(name), maps.Clone(kept), catalog.Values{}
		for _, a := range arguments {
			if o, takes := op.Operand(a.name); takes && a.source != nil {
				shapes[a.name] = a.shapeAs(o.Axes)
			}
		}
		for _, parameter := range op.Parameters() {
			values[parameter.Name] = v.values[parameter.Name]
		}
		p, err := op.Pose(shapes, values)
		if err != nil {
			panic(err)
		}
		for _, r := range p.Results() {
			if r.Kept {
				kept[r.Name] = p.Lengths.Shape(r.Axes)
			}
		}
		d.calls = append(d.calls, catalog.Bind(p, e))
	}
	for _, name := range v.results {
		d.outputs = append(d.outputs, d.last().Result(name))
	}
	return d
}

// shapeAs undoes [shape.Shape.Matrix].
func (a argument) shapeAs(axes shape.Axes) shape.Shape {
	if axes.Rank() < 3 {
		return shape.Shape{a.rows, a.cols}[:axes.Rank()]
	}
	return shape.Shape{a.stack, a.rows / max(1, a.stack), a.cols}
}

func (d destination[T]) last() *catalog.Call[T] { return d.calls[len(d.calls)-1] }

func (d destination[T]) status() []engine.Status { return d.last().Status() }

// call takes a batch for each argument.
func (d destination[T]) call(ctx context.Context, in []engine.Batch[T]) (err error) {
	for i, c := range d.calls {
		if i > 0 {
			maps.Copy(c.Kept, d.calls[i-1].Kept)
		}
		for _, given := range c.Inputs {
			if k := slices.IndexFunc(d.arguments, func(a argument) bool { return a.name == given.Name }); k >= 0 {
				c.In[given.Name] = in[k]
			}
		}
		if err = c.Run(ctx); !run.Completed(err) {
			break
		}
	}
	return err
}

// declared returns the rows and columns that the catalogue gives the k-th result.
func (d destination[T]) declared(k int) (rows, cols int) {
	results := d.last().Results()
	r := results[slices.IndexFunc(results, func(r catalog.Result) bool { return r.Name == d.results[k] })]
	return d.last().Lengths.Shape(r.Axes).Matrix()
}

func (d destination[T]) close() (err error) {
	for _, c := range d.calls {
		err = errors.Join(err, c.Close())
	}
	return err
}
