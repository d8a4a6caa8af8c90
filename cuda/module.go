package cuda

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/schur/schur/cuda/internal/driver"
	"github.com/schur/schur/cuda/internal/nvrtc"
)

// A binary is a source, compiled when it is first needed. It holds nothing on the card.
type binary struct {
	compiler    *nvrtc.Compiler
	arch        int
	source      string
	sharedBytes int // that its kernels are launched with

	compiling sync.Mutex
	cubin     []byte
}

func (b *backend) binary(source string, sharedBytes int) *binary {
	return &binary{compiler: b.compiler, arch: b.target, source: source, sharedBytes: sharedBytes}
}

func (b *binary) compiled() (cubin []byte, err error) {
	b.compiling.Lock()
	defer b.compiling.Unlock()
	if b.cubin == nil {
		if cubin, err = b.compiler.Cached(b.source, b.arch); err != nil {
			return nil, err
		}
		b.cubin = cubin
	}
	return b.cubin, nil
}

// modules is the binaries that are on the card.
type modules struct {
	card   *driver.Card
	loaded map[*binary]*module
	uses   int
}

type module struct {
	handle    driver.Module
	functions map[string]driver.Function
	lastUse   int
}

// function returns a kernel, and loads its binary if need be.
func (m *modules) function(b *binary, symbol string) (driver.Function, error) {
	if m.loaded[b] == nil {
		cubin, err := b.compiled()
		if err != nil {
			return 0, err
		}
		handle, err := m.card.Load(cubin)
		if err != nil {
			return 0, err
		}
		m.loaded[b] = &module{handle: handle, functions: map[string]driver.Function{}}
	}
	loaded := m.loaded[b]
	m.uses++
	loaded.lastUse = m.uses
	if f, known := loaded.functions[symbol]; known {
		return f, nil
	}
	f, err := m.card.Function(loaded.handle, symbol)
	if err == nil && b.sharedBytes > 0 {
		err = m.card.AllowShared(f, b.sharedBytes)
	}
	if err == nil {
		loaded.functions[symbol] = f
	}
	return f, err
}

// bound unloads the least recently used until there are fewer than most, since plans are dropped
// without notice. Like unload, it needs the lanes idle.
func (m *modules) bound(most int) (err error) {
	for len(m.loaded) >= most {
		oldest := slices.MinFunc(slices.Collect(maps.Keys(m.loaded)), func(a, b *binary) int { return m.loaded[a].lastUse - m.loaded[b].lastUse })
		err = cmp.Or(err, m.card.Unload(m.loaded[oldest].handle))
		delete(m.loaded, oldest)
	}
	return err
}

func (m *modules) unload() error { return m.bound(1) }
