package main

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/schur/schur/cpu/internal/abi"
)

// A literal is a Go composite literal under construction.
type literal struct {
	keys   []string
	values map[string]any
}

// set puts a value at a path of field names and indices, which are separated by spaces.
func (l *literal) set(path string, value any) {
	key, rest, nested := strings.Cut(path, " ")
	if l.values == nil {
		l.values = map[string]any{}
	}
	if _, known := l.values[key]; !known {
		l.keys, l.values[key] = append(l.keys, key), &literal{}
	}
	if nested {
		l.values[key].(*literal).set(rest, value)
	} else {
		l.values[key] = value
	}
}

func (l *literal) String() string {
	var text strings.Builder
	for _, key := range l.keys {
		fieldType := "" // Go lets an array's elements leave theirs out
		_, nested := l.values[key].(*literal)
		if field, isField := reflect.TypeFor[abi.Set]().FieldByName(key); isField && nested {
			fieldType = field.Type.String()
		}
		fmt.Fprintf(&text, "%s: %s%v,\n", key, fieldType, l.values[key])
	}
	return "{\n" + text.String() + "}"
}
