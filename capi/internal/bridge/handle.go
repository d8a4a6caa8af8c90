package bridge

import (
	"context"
	"io"
	"sync"
)

// A Handle stands for a Go value that a caller holds. None is 0, and no number is used twice.
type Handle uint64

type held struct {
	value   io.Closer
	holders int
}

var handles = struct {
	sync.Mutex
	last Handle
	held map[Handle]*held
}{held: map[Handle]*held{}}

func hold(value io.Closer) Handle {
	handles.Lock()
	defer handles.Unlock()
	handles.last++
	handles.held[handles.last] = &held{value, 1}
	return handles.last
}

// find returns the value, if the handle stands for one of that kind.
func find[V any](h Handle, kind string) (value V, err error) {
	handles.Lock()
	defer handles.Unlock()
	if entry := handles.held[h]; entry != nil {
		if value, fits := entry.value.(V); fits {
			return value, nil
		}
	}
	return value, refuse("handle %d is no %s, or has been released", h, kind)
}

// addHolders returns the value if that leaves it with none.
func addHolders(h Handle, count int) (unheld io.Closer, err error) {
	handles.Lock()
	defer handles.Unlock()
	entry := handles.held[h]
	if entry == nil {
		return nil, refuse("handle %d is unknown, or has been released", h)
	}
	if entry.holders += count; entry.holders > 0 {
		return nil, nil
	}
	delete(handles.held, h)
	return entry.value, nil
}

// Retain makes the handle outlast one more Release.
func Retain(h Handle) error {
	_, err := addHolders(h, 1)
	return err
}

// Release closes the handle's value, unless it has other holders.
func Release(h Handle) error {
	unheld, err := addHolders(h, -1)
	if unheld == nil {
		return err
	}
	return unheld.Close()
}

// A token lets one thread cancel another's calls.
type token struct {
	ctx    context.Context
	cancel context.CancelFunc
}

func (t token) Close() error {
	t.cancel()
	return nil
}

// NewToken returns the handle of a token.
func NewToken() Handle {
	ctx, cancel := context.WithCancel(context.Background())
	return hold(token{ctx, cancel})
}

// Cancel ends the calls that have the token, and any that get it later.
func Cancel(h Handle) error {
	t, err := find[token](h, "token")
	if err != nil {
		return err
	}
	return t.Close()
}

// contextOf takes a token, or 0 for a call that cannot be cancelled.
func contextOf(h Handle) (context.Context, error) {
	if h == 0 {
		return context.Background(), nil
	}
	t, err := find[token](h, "token")
	return t.ctx, err
}
