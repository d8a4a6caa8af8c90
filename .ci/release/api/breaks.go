package main

import (
	"fmt"
	"go/types"
	"slices"

	"golang.org/x/exp/apidiff"
)

// breaks returns the changes that can stop a program from compiling: those that apidiff finds,
// and two kinds that it does not look for.
func breaks(released, current []*types.Package) (found []string) {
	inputs := inputStructs(released)
	for _, old := range released {
		report := func(change string) { found = append(found, old.Name()+": "+change) }
		i := slices.IndexFunc(current, func(p *types.Package) bool { return p.Path() == old.Path() })
		if i < 0 {
			report("removed")
			continue
		}
		for _, change := range apidiff.Changes(old, current[i]).Changes {
			if !change.Compatible {
				report(change.Message)
			}
		}
		for _, name := range old.Scope().Names() {
			was, isType := old.Scope().Lookup(name).(*types.TypeName)
			is := current[i].Scope().Lookup(name)
			if !isType || !was.Exported() || is == nil {
				continue
			}
			// A literal without keys must list every field, in order.
			if before, after := fieldNames(was.Type()), fieldNames(is.Type()); inputs[origin(was.Type())] && !slices.Equal(before, after) {
				report(fmt.Sprintf("%s: callers may write this input without keys, but its fields changed from %v to %v", name, before, after))
			}
			// apidiff compares another package's type by its name alone.
			if was.IsAlias() {
				for _, member := range members(was.Type()) {
					if !slices.Contains(members(is.Type()), member) {
						report(fmt.Sprintf("%s: %s is removed or changed", name, member))
					}
				}
			}
		}
	}
	return found
}

// origin returns the declaration behind any aliases and type arguments, or nil for a type without a name.
func origin(t types.Type) *types.TypeName {
	if named, ok := types.Unalias(t).(*types.Named); ok {
		return named.Origin().Obj()
	}
	return nil
}

func fields(t types.Type) []*types.Var {
	if s, ok := t.Underlying().(*types.Struct); ok {
		return slices.Collect(s.Fields())
	}
	return nil
}

func fieldNames(t types.Type) (names []string) {
	for _, field := range fields(t) {
		names = append(names, field.Name())
	}
	return names
}

// members describes a type's exported fields and methods, and which of those need a pointer.
func members(t types.Type) (all []string) {
	add := func(kind string, member types.Object) {
		if member.Exported() {
			all = append(all, fmt.Sprintf("the %s %s, of type %s,", kind, member.Name(), withoutNames(member.Type())))
		}
	}
	for _, field := range fields(t) {
		add("field", field)
	}
	for method := range types.NewMethodSet(t).Methods() {
		add("method", method.Obj())
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		add("pointer's method", method.Obj())
	}
	return all
}

// withoutNames drops the names of a function's parameters and results, which callers do not see.
func withoutNames(t types.Type) types.Type {
	s, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	unnamed := func(tuple *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for v := range tuple.Variables() {
			variables = append(variables, types.NewParam(0, nil, "", v.Type()))
		}
		return types.NewTuple(variables...)
	}
	return types.NewSignatureType(nil, nil, nil, unnamed(s.Params()), unnamed(s.Results()), s.Variadic())
}
