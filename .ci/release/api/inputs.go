package main

import (
	"go/types"
	"slices"
)

// inputStructs returns the structs that callers fill in and may write without keys: those with only
// exported fields that a function takes by value, directly or within another. A struct that some
// function takes by pointer is a result, which may grow, even if it can be passed on as an input.
func inputStructs(packages []*types.Package) map[*types.TypeName]bool {
	parameters := parameterTypes(packages)
	results, inputs := map[*types.TypeName]bool{}, map[*types.TypeName]bool{}
	for _, t := range parameters {
		if pointer, ok := t.(*types.Pointer); ok {
			results[origin(pointer.Elem())] = true
		}
	}
	var visit func(t types.Type)
	visit = func(t types.Type) {
		if slice, ok := t.(*types.Slice); ok {
			t = slice.Elem()
		}
		name, hidden := origin(t), func(field *types.Var) bool { return !field.Exported() }
		if name == nil || results[name] || inputs[name] || slices.ContainsFunc(fields(t), hidden) {
			return
		}
		inputs[name] = true
		for _, field := range fields(t) {
			visit(field.Type())
		}
	}
	for _, t := range parameters {
		visit(t)
	}
	return inputs
}

// parameterTypes returns those of every exported function and method.
func parameterTypes(packages []*types.Package) (all []types.Type) {
	add := func(object types.Object) {
		if function, ok := object.(*types.Func); ok && function.Exported() {
			for parameter := range function.Signature().Params().Variables() {
				all = append(all, parameter.Type())
			}
		}
	}
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			object := p.Scope().Lookup(name)
			add(object)
			for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
				add(method.Obj())
			}
		}
	}
	return all
}
