package asm

// A general is a general-purpose register.
type general uint8

// A pointerCache knows which pointers the general registers hold.
type pointerCache struct {
	slots []pointerSlot
	clock int
}

type pointerSlot struct {
	register general
	pointer  Pointer
	lastUse  int // 0 if it holds nothing
}

func newPointerCache(registers ...general) pointerCache {
	slots := make([]pointerSlot, len(registers))
	for i, r := range registers {
		slots[i].register = r
	}
	return pointerCache{slots: slots}
}

// find returns a register for p. If none holds it, that is the least recently used, and the caller must fill it.
func (c *pointerCache) find(p Pointer) (r general, held bool) {
	c.clock++
	oldest := &c.slots[0]
	for i := range c.slots {
		s := &c.slots[i]
		if s.lastUse > 0 && s.pointer == p {
			s.lastUse = c.clock
			return s.register, true
		}
		if s.lastUse < oldest.lastUse {
			oldest = s
		}
	}
	oldest.pointer, oldest.lastUse = p, c.clock
	return oldest.register, false
}

func (c *pointerCache) forget() {
	for i := range c.slots {
		c.slots[i].lastUse = 0
	}
}
