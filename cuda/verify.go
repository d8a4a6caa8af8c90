package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/schur/schur/cuda/internal/cache"
	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/engine"
	"github.com/schur/schur/internal/selftest"
)

var verdicts = cache.Folder{Name: "verdicts", Bytes: 1 << 20}

// NewVerified is [New] for a card whose two routes agree with gonum on a few small problems in T.
// The verdict is kept in the user's cache folder, so the test runs once for a given card, driver,
// set of libraries and executable.
func NewVerified[T engine.Float](options ...Option) (engine.Backend, error) {
	b, err := New(options...)
	if err != nil {
		return nil, err
	}
	if err := verify[T](b.(*backend)); err != nil {
		return nil, errors.Join(fmt.Errorf("cuda: %s failed its test: %w", b.Name(), err), b.Close())
	}
	return b, nil
}

// verify remembers only what the answers showed. Any other failure, such as a full card, may pass.
func verify[T engine.Float](b *backend) error {
	const passed = "passed"
	key := fmt.Sprintf("%T %s", T(0), b.identity())
	verdict, err := verdicts.Get(key, func() ([]byte, error) {
		err := testRoutes[T](b.index)
		if errors.Is(err, selftest.ErrWrong) {
			return []byte(err.Error()), nil
		}
		return []byte(passed), err
	})
	if err != nil || string(verdict) == passed {
		return err
	}
	if path, err := verdicts.Path(key); err == nil {
		return fmt.Errorf("%s (delete %s to test it again)", verdict, path)
	}
	return errors.New(string(verdict))
}

func testRoutes[T engine.Float](card int) error {
	var (
		errs  [2]error
		group sync.WaitGroup
	)
	for i, route := range []Route{Fused, Vendor} {
		group.Go(func() {
			b, err := open(settings{card, route})
			if err == nil {
				_, err = selftest.Disagreement[T](context.Background(), b)
			}
			if err != nil {
				errs[i] = fmt.Errorf("on the %s route, %w", route, err)
			}
		})
	}
	group.Wait()
	return cmp.Or(errs[:]...)
}

// identity changes with anything that could change the backend's answers.
func (b *backend) identity() string {
	d, _ := driver.Open() // it is open
	_, blas := b.libraries.BLAS()
	_, solver := b.libraries.Solver()
	executable, _ := os.Executable()
	build, _ := debug.ReadBuildInfo() // for a library, whose executable is another program
	parts := []any{b.card.UUID, d.Version, build}
	for _, file := range []string{d.File, blas, solver, b.compiler.File, executable} {
		parts = append(parts, cache.Stamp(file))
	}
	for _, name := range []string{"NVIDIA_TF32_OVERRIDE", "CUBLAS_EMULATE_SINGLE_PRECISION", "CUBLAS_EMULATE_DOUBLE_PRECISION"} {
		parts = append(parts, os.Getenv(name))
	}
	return fmt.Sprintln(parts...)
}
