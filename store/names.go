package store

// The names and shapes here are the file format. Changing one, or the name of a saved field, takes a new version.

import (
	"reflect"
	"regexp"
	"strings"

	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/run"
)

const version = 1

const (
	versionName, countName = "schur_format", "schur_arrays"
	loneName               = "value"
	sharedName             = "shared"
	statusName             = "status" // of a batch whose call had failures
	lengthName             = "length" // of a slice whose elements are not numbers
)

// A place is where a value stands in a file.
type place struct {
	path string // empty for the whole value
	axes int    // the fewest that are written for one member, if it is a batch
}

const matrixAxes = 2

func (p place) name() string {
	if p.path == "" {
		return loneName
	}
	return p.path
}

func (p place) child(name string) place {
	if p.path != "" {
		name = p.path + "." + name
	}
	return place{name, matrixAxes}
}

// eachField visits the fields of a struct that are saved.
func (p place) eachField(v reflect.Value, visit func(place, reflect.Value) error) error {
	for field, value := range v.Fields() {
		at := p.child(snakeCase(field.Name))
		switch tag := field.Tag.Get("npz"); {
		case tag == "-":
			continue
		case !field.IsExported():
			return run.BadOperand("%s cannot be stored: a %v has the private field %s", p.name(), v.Type(), field.Name)
		case tag == "vector":
			at.axes = 1
		case tag == "scalar":
			at.axes = 0
		case tag != "":
			return run.BadOperand("%s has the tag npz:%q; wanted vector, scalar or -", at.name(), tag)
		case field.Anonymous && field.Type.Kind() == reflect.Struct && !isBatch(field.Type):
			at = p
		}
		if err := visit(at, value); err != nil {
			return err
		}
	}
	return nil
}

func isBatch(t reflect.Type) bool {
	return t == reflect.TypeFor[engine.Batch[float64]]() || t == reflect.TypeFor[engine.Batch[float32]]()
}

func (p place) unsupported(t reflect.Type) error {
	return run.BadOperand("%s is a %v, which cannot be stored; wanted batches, numbers, strings, and slices or structs of those", p.name(), t)
}

var wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z])`)

// snakeCase turns LogEvidence into log_evidence, and LOOMean into loo_mean.
func snakeCase(name string) string {
	return strings.ToLower(wordBreak.ReplaceAllString(name, "${1}${3}_${2}${4}"))
}
