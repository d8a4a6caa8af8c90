package catalog

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/schur/schur/cpu"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/shape"
)

// inspect visits the source of the package in a folder, without its tests.
func inspect(t *testing.T, folder string, visit func(ast.Node)) {
	paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			require.NoError(t, err)
			ast.Inspect(file, func(n ast.Node) bool { visit(n); return true })
		}
	}
}

// A public operation is an exported function or method that takes a context.
func TestEveryPublicOperationIsInTheCatalogue(t *testing.T) {
	bound := map[string]bool{}
	inspect(t, ".", func(n ast.Node) {
		if selector, is := n.(*ast.SelectorExpr); is {
			bound[strings.TrimPrefix(types.ExprString(selector), "c.")] = true
		}
	})
	found := 0
	for _, public := range []string{"engine", "gaussian", "gp"} {
		inspect(t, "../../"+public, func(n ast.Node) {
			f, is := n.(*ast.FuncDecl)
			if is && f.Name.IsExported() && f.Type.Params.NumFields() > 0 && types.ExprString(f.Type.Params.List[0].Type) == "context.Context" {
				found++
				owner := public
				if public == "gp" && f.Recv != nil {
					owner = "model"
				}
				assert.True(t, bound[owner+"."+f.Name.Name], "no entry calls %s.%s", owner, f.Name.Name)
			}
		})
	}
	assert.GreaterOrEqual(t, found, 39)
}

func TestEveryResultHasAPlaceInBothPrecisions(t *testing.T) {
	for _, op := range All() {
		assert.Same(t, op, Find(op.Name), "its name is its own")
		p := &Problem{Operation: op, Values: Values{}}
		for _, parameter := range op.Parameters() {
			if p.Values[parameter.Name] = parameter.Default; parameter.Kind == Indices {
				p.Values[parameter.Name] = []int{0}
			}
		}
		double, single := Bind(p, engine.New[float64](cpu.Gonum())), Bind(p, engine.New[float32](cpu.Gonum()))
		for _, r := range op.Results() {
			assert.True(t, r.Kept || double.Result(r.Name) != nil && single.Result(r.Name) != nil, "%s of %s", r.Name, op.Name)
		}
	}
}

func TestParametersAreTyped(t *testing.T) {
	shapes := map[string]shape.Shape{"mean": {5, 2}, "cov": {2, 2}}
	p, err := Find("sample").Pose(shapes, Values{"draws": 3})
	require.NoError(t, err)
	assert.Equal(t, 5, p.Count)
	assert.Equal(t, shape.Shape{3, 2}, p.Lengths.Shape(p.Results()[0].Axes))
	for message, values := range map[string]Values{
		"--draws is 0; wanted a whole number from 1": {"draws": 0},
		"--draws is many; wanted a whole number":     {"draws": "many"},
		"--jitter is on; wanted one of off, auto":    {"jitter": "on"},
		"sample has no parameter --gain":             {"gain": true},
	} {
		_, err := Find("sample").Pose(shapes, values)
		assert.ErrorContains(t, err, message)
		assert.ErrorIs(t, err, engine.ErrOperand)
	}
}
