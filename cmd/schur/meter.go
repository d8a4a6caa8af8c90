package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"
)

// progress keeps one line up to date on a terminal. Elsewhere it adds a line every few seconds.
func progress(w io.Writer) (show func(what string), finish func()) {
	const eraseLine, pause = "\r\x1b[K", 5 * time.Second
	start, next := time.Now(), time.Time{}
	line := func(what string) string { return fmt.Sprintf("%3.0f s  %s", time.Since(start).Seconds(), what) }
	if isTerminal(w) {
		return func(what string) { fmt.Fprint(w, eraseLine, line(what)) }, func() { fmt.Fprint(w, eraseLine) }
	}
	return func(what string) {
		if time.Now().After(next) {
			next = time.Now().Add(pause)
			fmt.Fprintln(w, line(what))
		}
	}, func() {}
}

// shareMeter shows on a terminal how much of some long work is done. Elsewhere it is silent.
func shareMeter(w io.Writer, what string) (show func(share float64), finish func()) {
	if !isTerminal(w) {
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

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
