package arrayfile

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
)

// Output is a .npz or .json file that appears whole or not at all: it is written beside its path
// under another name, then renamed.
type Output struct {
	path   string // as given
	target string // with links followed
	draft  *os.File
}

// Create prepares to write path, so that a bad one is found before any work is done.
// The caller must Close the result.
func Create(path string) (*Output, error) {
	if kind := extension(path); kind != ".npz" && kind != ".json" {
		return nil, named(path, errors.New("cannot be written; wanted a name that ends in .npz or .json"))
	}
	o := &Output{path: path, target: path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		o.target = target
	}
	mode := os.FileMode(0o666)
	if earlier, err := os.Stat(o.target); err == nil {
		if !earlier.Mode().IsRegular() {
			return nil, named(path, errors.New("cannot be replaced, as it is not a plain file"))
		}
		mode = earlier.Mode().Perm()
	}
	draft, err := os.OpenFile(filepath.Join(o.Dir(), ".schur-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, named(path, err)
	}
	o.draft = draft
	return o, nil
}

// Dir returns the folder that the file is written in.
func (o *Output) Dir() string { return filepath.Dir(o.target) }

// Commit writes the arrays and puts the file in place. If it fails, an earlier file is as it was.
func (o *Output) Commit(ctx context.Context, arrays []*Array) (err error) {
	if extension(o.path) == ".json" {
		err = WriteJSON(ctx, o.draft, arrays)
	} else {
		err = writeNPZ(interruptible{ctx, o.draft}, arrays)
	}
	if err == nil {
		err = errors.Join(o.draft.Close(), ctx.Err())
	}
	if err == nil {
		err = os.Rename(o.draft.Name(), o.target)
	}
	if err != nil {
		return named(o.path, err)
	}
	return nil
}

// Close removes whatever was not committed.
func (o *Output) Close() { discard(o.draft) }

// discard closes and removes a scratch file, either of which may have happened already.
func discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

// interruptible writes in pieces, and stops between them once ctx is done.
type interruptible struct {
	ctx context.Context
	w   io.Writer
}

func (i interruptible) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, 8<<20) {
		if err := i.ctx.Err(); err != nil {
			return written, err
		}
		n, err := i.w.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}
