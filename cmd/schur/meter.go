package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// shareMeter shows on a terminal how much of some long work is done. Elsewhere it is silent.
func shareMeter(w io.Writer, what string) (show func(share float64), finish func()) {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func(float64) {}, func() {}
	}
	showLine, finish := progress(w)
	next := time.Now().Add(time.Second / 2)
	return func(share float64) {
		if now := time.Now(); now.After(next) {
			next = now.Add(time.Second / 10)
			showLine(fmt.Sprintf("%s: %d%%", what, int(100*share)))
		}
	}, finish
}
