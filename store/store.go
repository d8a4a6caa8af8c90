// Package store saves batches, Gaussians, factorizations and fitted processes as plain .npz files, which NumPy
// opens, and loads them back with the same bits. What one release saves, every later one loads.
//
//	err := store.Save(ctx, "arms.npz", arms)
//	err = store.Load(ctx, "arms.npz", &arms)
//
// A value is an [engine.Batch], a number, a bool, a string, or a slice or struct of such values. That takes
// in the results of the packages engine, gaussian and gp, and a struct of your own that puts several in one file.
// A struct with a private field is refused, unless the field has the tag `npz:"-"`, which leaves any field out.
//
// # The format
//
// Each field is an array under its name in snake case, as in log_evidence. A struct's fields follow a
// dot, as in arms.mean, unless it is embedded. A lone batch is called value, and an absent one has no array.
// A batch has the shape [count, rows, cols]. A shared one lacks the first axis, and is marked by an array such as
// cov.shared. The tags `npz:"vector"` and `npz:"scalar"` drop up to one or two last axes of length 1, as they do for
// the mean of a Gaussian and for its evidence. The array schur_format is the version, and schur_arrays counts the others.
package store

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/schur/schur/internal/draft"
	"github.com/schur/schur/internal/npy"
	"github.com/schur/schur/internal/run"
	"github.com/schur/schur/internal/stored"
)

var (
	// ErrDamaged is wrapped by the error for a file that is cut short, altered, or not one that this package writes.
	ErrDamaged = stored.ErrDamaged
	// ErrNewer is wrapped by the error for a file in the format of a later release.
	ErrNewer = stored.ErrNewer

	errNoContext = run.BadOperand("the context is nil")
)

// Save writes a value, or what a pointer points to, from the host or from a device. The file appears whole or
// not at all: it is flushed to the disk under another name, and only then takes the place of an earlier one.
func Save(ctx context.Context, path string, value any) error {
	arrays, err := encode(ctx, value)
	if err != nil {
		return err
	}
	file, err := draft.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	file.Durable = true
	if err := file.Fill(ctx, func(w io.Writer) error { return npy.WriteArchive(w, arrays) }); err != nil {
		return err
	}
	return file.Publish()
}

// Write is [Save] to any stream.
func Write(ctx context.Context, w io.Writer, value any) error {
	arrays, err := encode(ctx, value)
	if err != nil {
		return err
	}
	return npy.WriteArchive(draft.Interruptible(ctx, w), arrays)
}

// Load replaces what into points to with a saved value, in new memory on the host. A field that the file
// lacks is zero. After an error, into is as it was. The error wraps [ErrDamaged], [ErrNewer], that of
// opening the file, or [engine.ErrOperand] if the file holds another type or another precision.
func Load(ctx context.Context, path string, into any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	info, err := file.Stat()
	if err == nil {
		err = Read(ctx, file, info.Size(), into)
	}
	return draft.Named(path, errors.Join(err, file.Close()))
}

// Read is [Load] from the first size bytes of r.
func Read(ctx context.Context, r io.ReaderAt, size int64, into any) error {
	if ctx == nil {
		return errNoContext
	}
	d, err := openArchive(ctx, r, size)
	if err != nil {
		return err
	}
	return d.decode(into)
}
