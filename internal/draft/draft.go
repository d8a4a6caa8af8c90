// Package draft writes files that appear whole or not at all: each is written beside its path
// under another name, then renamed.
package draft

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// A File is an output that is not yet in place.
type File struct {
	// Durable makes Fill wait for the disk, so that not even a power cut leaves a part in place.
	Durable bool

	path    string      // as given
	target  string      // with links followed
	earlier fs.FileInfo // nil if there is no file yet
	draft   *os.File    // nil until Fill, so that a kill during the work leaves nothing behind
}

// Create checks that path can be written, so that a bad one is found before any work is done.
// The caller must Close the result.
func Create(path string) (*File, error) {
	f := &File{path: path, target: path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		f.target = target
	}
	if earlier, err := os.Stat(f.target); err == nil {
		if err := replaceable(f.target, earlier); err != nil {
			return nil, Named(path, err)
		}
		f.earlier = earlier
	}
	trial, err := f.open()
	if err != nil {
		return nil, Named(path, err)
	}
	Discard(trial)
	return f, nil
}

// replaceable refuses a file that may not be written, which a rename would replace all the same.
func replaceable(path string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return errors.New("cannot be replaced, as it is not a plain file")
	}
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

// open makes an empty draft, with the permissions of an earlier file.
func (f *File) open() (*os.File, error) {
	draft, err := os.OpenFile(filepath.Join(f.Dir(), ".schur-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil && f.earlier != nil {
		_ = draft.Chmod(f.earlier.Mode().Perm()) // some file systems have no permissions
	}
	return draft, err
}

// Dir returns the folder that the file is written in.
func (f *File) Dir() string { return filepath.Dir(f.target) }

// Fill lets write produce the whole content. An earlier file is still as it was.
func (f *File) Fill(ctx context.Context, write func(io.Writer) error) (err error) {
	if f.draft, err = f.open(); err == nil {
		err = write(Interruptible(ctx, f.draft))
	}
	if err == nil && f.Durable {
		err = f.draft.Sync()
	}
	if err == nil {
		err = errors.Join(f.draft.Close(), ctx.Err())
	}
	return Named(f.path, err)
}

// Publish puts a filled file in place.
func (f *File) Publish() error { return Named(f.path, os.Rename(f.draft.Name(), f.target)) }

// Close removes whatever was not published.
func (f *File) Close() {
	if f.draft != nil {
		Discard(f.draft)
	}
}

// Discard closes and removes a scratch file, either of which may have happened already.
func Discard(file *os.File) {
	_ = file.Close()
	_ = os.Remove(file.Name())
}

// Named puts the path that the user gave before an error, in place of any that the system named.
func Named(path string, err error) error {
	if err == nil {
		return nil
	}
	if system, ok := errors.AsType[*fs.PathError](err); ok {
		err = system.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Interruptible returns a writer that writes in pieces, and stops between them once ctx is done.
func Interruptible(ctx context.Context, w io.Writer) io.Writer { return interruptible{ctx, w} }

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
