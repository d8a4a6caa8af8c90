package run

import (
	"container/list"
	"sync"
)

// mostProcedures bounds the cache, for callers whose shapes never repeat. The least recently used goes.
const mostProcedures = 2048

type cacheKey struct {
	call    string // the operation, its variant and its operands' shapes
	choices Choices
}

type procedureCache struct {
	sync.Mutex
	places map[cacheKey]*list.Element // in recent
	recent list.List                  // of *procedure, the most recently used first
}

// find returns the procedure for a key, which is empty if the key is new.
func (c *procedureCache) find(call []byte, choices Choices) *procedure {
	c.Lock()
	defer c.Unlock()
	if place := c.places[cacheKey{string(call), choices}]; place != nil {
		c.recent.MoveToFront(place)
		return place.Value.(*procedure)
	}
	if c.places == nil {
		c.places = map[cacheKey]*list.Element{}
	}
	if c.recent.Len() == mostProcedures {
		delete(c.places, c.recent.Remove(c.recent.Back()).(*procedure).key)
	}
	p := &procedure{key: cacheKey{string(call), choices}}
	c.places[p.key] = c.recent.PushFront(p)
	return p
}
