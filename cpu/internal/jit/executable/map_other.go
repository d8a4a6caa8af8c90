//go:build !unix && !windows

package executable

import "errors"

func mapWritable(int) ([]byte, error) { return nil, errors.ErrUnsupported }
func makeExecutable([]byte) error     { return errors.ErrUnsupported }
func unmap([]byte) error              { return errors.ErrUnsupported }
