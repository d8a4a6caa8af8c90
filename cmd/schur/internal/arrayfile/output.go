package arrayfile

import (
	"context"
	"errors"
	"io"

	"github.com/schur/schur/internal/draft"
	"github.com/schur/schur/internal/npy"
)

// Output is a .npz or .json file that appears whole or not at all.
type Output struct {
	*draft.File
	json bool
}

// Create prepares to write path, so that a bad one is found before any work is done.
// The caller must Close the result.
func Create(path string) (*Output, error) {
	kind := extension(path)
	if kind != ".npz" && kind != ".json" {
		return nil, draft.Named(path, errors.New("cannot be written; wanted a name that ends in .npz or .json"))
	}
	file, err := draft.Create(path)
	if err != nil {
		return nil, err
	}
	return &Output{file, kind == ".json"}, nil
}

// Commit writes the arrays and puts the file in place. If it fails, an earlier file is as it was.
func (o *Output) Commit(ctx context.Context, arrays []*npy.Array) error {
	err := o.Fill(ctx, func(w io.Writer) error {
		if o.json {
			return WriteJSON(ctx, w, arrays)
		}
		return npy.WriteArchive(w, arrays)
	})
	if err != nil {
		return err
	}
	return o.Publish()
}
