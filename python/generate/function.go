package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/schur/schur/internal/catalog"
)

// A function is an operation in Python's terms.
type function struct{ *catalog.Operation }

func identifier(name string) string { return strings.ReplaceAll(name, "-", "_") }

// Identifier, Constant and Class name the function, its description and its results.
func (f function) Identifier() string { return identifier(f.Name) }

func (f function) Constant() string { return "_" + strings.ToUpper(f.Identifier()) }

func (f function) Class() (name string) {
	for word := range strings.SplitSeq(f.Name, "-") {
		name += strings.ToUpper(word[:1]) + word[1:]
	}
	return name + "Results"
}

var flag = regexp.MustCompile(`--([a-z][a-z-]*)( (?:auto|a|d)\b)?`)

// prose turns the command's flags into keywords, and makes the text safe in a docstring.
func prose(text string) string {
	return strings.NewReplacer("`", "", `\`, `\\`, `"""`, `\"\"\"`, "\n", "\n    ").Replace(flag.ReplaceAllStringFunc(text, func(match string) string {
		name, word, hasValue := strings.Cut(match[2:], " ")
		if hasValue {
			return fmt.Sprintf("%s=%q", identifier(name), word)
		}
		return identifier(name)
	}))
}

// Summary and Details begin the docstring.
func (f function) Summary() string { return prose(f.Short) }

func (f function) Details() string { return prose(f.Long) }

// An entry is a line of a docstring's list.
type entry struct{ Name, Type, About string }

func axes(a string) string {
	if a == "" {
		return "[...]"
	}
	return "[..., " + strings.ReplaceAll(a, ",", ", ") + "]"
}

// Inputs lists the operands and the parameters.
func (f function) Inputs() (entries []entry) {
	for _, o := range f.Operands {
		e := entry{o.Name, axes(string(o.Axes)), prose(o.Describe())}
		if o.Is(catalog.Kept) {
			e.Type = "State, or the results that hold it"
		}
		entries = append(entries, e)
	}
	for _, p := range f.Parameters() {
		entries = append(entries, entry{identifier(p.Name), annotation(p), prose(p.About)})
	}
	return entries
}

// Outputs lists the results.
func (f function) Outputs() (entries []entry) {
	for _, r := range f.Results() {
		e := entry{r.Name, axes(string(r.Axes)), prose(r.Describe())}
		if r.Kept {
			e.Type = "State"
		}
		entries = append(entries, e)
	}
	return append(entries, entry{"status", axes(""), "0 for a member that is solved; see Status"})
}

// Fields declares each result once.
func (f function) Fields() (fields []string) {
	for _, r := range f.Results() {
		field := r.Name + ": A"
		if r.Kept {
			field = r.Name + ": State"
		}
		if !slices.Contains(fields, field) {
			fields = append(fields, field)
		}
	}
	return fields
}

func literal(value any) string {
	switch v := value.(type) {
	case nil:
		return "None"
	case bool:
		return map[bool]string{true: "True", false: "False"}[v]
	case string:
		return strconv.Quote(v)
	}
	return fmt.Sprint(value)
}

func annotation(p catalog.Parameter) string {
	text := map[catalog.Kind]string{
		catalog.Switch: "bool", catalog.Count: "int", catalog.Seed: "int", catalog.Indices: "Iterable[int]", catalog.Number: "float", catalog.Text: "str",
	}[p.Kind]
	if p.Kind == catalog.Choice {
		text = `Literal["` + strings.Join(p.Words, `", "`) + `"]`
	}
	if p.Default == nil {
		text += " | None"
	}
	return text
}

// Signature lists the function's parameters. The operands that every call has, or has something in place of, may
// go by position; the others go only by name, so that the catalogue can gain some. Those in spare may be left out too.
func (f function) Signature(array string, spare ...string) []string {
	var positional, named []string
	defaulted := false
	for _, o := range f.Operands {
		accepted := array
		if o.Is(catalog.Kept) {
			accepted = "State | " + kindOf(o.Name).Class + "[Any]"
		} else if o.Is(catalog.Lower) && o.Name == "l" {
			accepted += " | " + kindOf(o.Name).Class + "[Any]"
		}
		optional := fmt.Sprintf("%s: %s | None = None", o.Name, accepted)
		if o.Is(catalog.Optional) || o.InsteadOf != "" {
			named = append(named, optional)
			continue
		}
		replaceable := slices.ContainsFunc(f.Operands, func(other catalog.Operand) bool { return other.InsteadOf == o.Name })
		if defaulted = defaulted || replaceable || slices.Contains(spare, o.Name); defaulted {
			positional = append(positional, optional)
		} else {
			positional = append(positional, o.Name+": "+accepted)
		}
	}
	for _, p := range f.Parameters() {
		named = append(named, fmt.Sprintf("%s: %s = %s", identifier(p.Name), annotation(p), literal(p.Default)))
	}
	return slices.Concat(positional, []string{"*"}, named)
}

func tuple(items []string) string {
	if len(items) == 1 {
		return "(" + items[0] + ",)"
	}
	return "(" + strings.Join(items, ", ") + ")"
}

// OperandTuple and ParameterTuple pass the arguments on.
func (f function) OperandTuple() string {
	var names []string
	for _, o := range f.Operands {
		names = append(names, o.Name)
	}
	return tuple(names)
}

func (f function) ParameterTuple() string {
	var values []string
	for _, p := range f.Parameters() {
		if p.Kind == catalog.Indices {
			values = append(values, "indices("+identifier(p.Name)+")")
		} else {
			values = append(values, identifier(p.Name))
		}
	}
	return tuple(values)
}

// OperandTable and Defaults are the entries of the two dictionaries that describe the operation.
func (f function) OperandTable() (entries []string) {
	for _, o := range f.Operands {
		arguments := strconv.Itoa(o.Axes.Rank())
		for _, trait := range []struct {
			name string
			catalog.Traits
		}{{"symmetric", catalog.Symmetric}, {"repeated", catalog.Repeated}, {"wide", catalog.Wide}, {"kept", catalog.Kept}} {
			if o.Is(trait.Traits) && !o.Is(catalog.Index) {
				arguments += ", " + trait.name + "=True"
			}
		}
		entries = append(entries, fmt.Sprintf("%q: Operand(%s)", o.Name, arguments))
	}
	return entries
}

func (f function) Defaults() string {
	var entries []string
	for _, p := range f.Parameters() {
		entries = append(entries, fmt.Sprintf("%q: %s", identifier(p.Name), literal(p.Default)))
	}
	return strings.Join(entries, ", ")
}

// A kind is a class for the results that later operations take as their first operand. Those are its methods.
type kind struct{ Class, About, result, prefix string }

var kinds = []kind{
	{"Cholesky", "a Cholesky factor", "l", "cholesky-"},
	{"WoodburyFactor", "a Woodbury factorization", "factor", "woodbury-"},
	{"Process", "a fitted Gaussian process", "process", "process-"},
}

func kindOf(result string) kind {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.result == result }); i >= 0 {
		return kinds[i]
	}
	return kind{Class: "Results"}
}

// Base is the class from which that of the results derives.
func (f function) Base() string { return kindOf(f.Results()[0].Name).Class }

// A module is all the functions.
type module struct{ Functions []function }

// Kinds returns the classes that have methods.
func (module) Kinds() []kind { return kinds }

// Methods returns the functions of a kind, by the names of its methods.
func (m module) Methods(k kind) map[string]string {
	methods := map[string]string{}
	for _, f := range m.Functions {
		if name, has := strings.CutPrefix(f.Name, k.prefix); has && f.Operands[0].Name == k.result {
			methods[identifier(name)] = f.Identifier()
		}
	}
	return methods
}
