package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
	"golang.org/x/tools/txtar"
)

const release = `
-- go.mod --
module example.com/m
go 1.26
-- internal/core/core.go --
package core

type Status int

func (s Status) Is(other int) bool { return int(s) == other }

type Failure struct{ Member, Code int }
-- extra/extra.go --
package extra
-- m.go --
package m

import "example.com/m/internal/core"

type Status = core.Status
type Failure = core.Failure
type Sensors[T any] struct{ H, R T }
type Model[T any] struct{ Sensors Sensors[T] }
type Factor struct{ L int }
type Engine struct{ threads int }

func Filter[T any](m Model[T], e Engine) {}
func Open() {}
func (*Engine) Update(out *Factor, f Factor, b ...Block) {}

type Block struct{ A, B int }
`

func load(t *testing.T, archive string) []*packages.Package {
	t.Helper()
	files, err := txtar.FS(txtar.Parse([]byte(archive)))
	if err != nil {
		t.Fatal(err)
	}
	module := filepath.Join(t.TempDir(), "m")
	if err := os.CopyFS(module, files); err != nil {
		t.Fatal(err)
	}
	public, err := publicPackages(module)
	if err != nil {
		t.Fatal(err)
	}
	return public
}

func TestEachBreakIsNamedAndGrowthIsAllowed(t *testing.T) {
	folder := t.TempDir()
	if err := record(load(t, release), folder); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ old, new, want string }{
		{"func Open() {}", "", "m: Open: removed"},
		{"-- extra/extra.go --\npackage extra\n", "", "extra: removed"},
		{"H, R T", "H, R, Offset T", "Sensors: callers may write this input without keys"},
		{"A, B int", "A, B, hidden int", "Block: callers may"},
		{"A, B int", "B, A int", "Block: callers may"},
		{") Is(", ") Equals(", "Status: the method Is, of type func(int) bool, is removed"},
		{"Member, Code int", "Member int; Code uint8", "Failure: the field Code"},

		{"func Open() {}", "func Open() {}; func Close() {}", ""},
		{"L int", "L, Condition int", ""},
		{"threads int", "threads, cards int", ""},
		{"Member, Code int", "Member, Code, Pivot int", ""},
		{"other", "code", ""},
	} {
		err := check(load(t, strings.ReplaceAll(release, c.old, c.new)), folder)
		if (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q in place of %q gives the error %v; wanted %q", c.new, c.old, err, c.want)
		}
	}
}
