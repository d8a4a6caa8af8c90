package npy

import (
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"unsafe"
)

// element is how one value is stored: a NumPy dtype.
type element struct {
	kind      byte // 'f' float, 'i' signed, 'u' unsigned, 'b' bool
	size      int
	bigEndian bool
}

var (
	hostIsBigEndian = binary.NativeEndian.Uint16([]byte{0, 1}) == 1
	realDescr       = regexp.MustCompile(`^[<>|=]?(f[248]|[iu][1248]|b1)$`)
)

func elementOf[T Number]() element {
	e := element{'i', int(unsafe.Sizeof(T(0))), hostIsBigEndian}
	switch any(T(0)).(type) {
	case float64, float32:
		e.kind = 'f'
	case uint64, uint8:
		e.kind = 'u'
	}
	return e
}

// parseElement reads a dtype such as "<f8".
func parseElement(descr string) (element, error) {
	match := realDescr.FindStringSubmatch(descr)
	if match == nil {
		return element{}, fmt.Errorf("has dtype %q; wanted real numbers: float16 to float64, integers or bool", descr)
	}
	bigEndian := descr[0] == '>' || descr[0] != '<' && hostIsBigEndian
	return element{match[1][0], int(match[1][1] - '0'), bigEndian}, nil
}

func (e element) descr() string {
	order := '<'
	if e.bigEndian {
		order = '>'
	}
	return fmt.Sprintf("%c%c%d", order, e.kind, e.size)
}

func (e element) name() string {
	if e.kind == 'b' {
		return "bool"
	}
	return fmt.Sprint(map[byte]string{'f': "float", 'i': "int", 'u': "uint"}[e.kind], 8*e.size)
}

func (e element) epsilon() float64 {
	switch {
	case e.kind != 'f':
		return 0
	case e.size == 2:
		return 0x1p-10
	case e.size == 4:
		return 0x1p-23
	default:
		return 0x1p-52
	}
}

// convert fills dst from as many stored values, whose bytes it may reorder.
func convert[T Number](dst []T, raw []byte, e element) {
	if e.bigEndian {
		for value := range slices.Chunk(raw, e.size) {
			slices.Reverse(value)
		}
	}
	le := binary.LittleEndian
	switch {
	case e.kind == 'f' && e.size == 8:
		for i := range dst {
			dst[i] = T(math.Float64frombits(le.Uint64(raw[8*i:])))
		}
	case e.kind == 'f' && e.size == 4:
		for i := range dst {
			dst[i] = T(math.Float32frombits(le.Uint32(raw[4*i:])))
		}
	case e.kind == 'f':
		for i := range dst {
			dst[i] = T(float16(le.Uint16(raw[2*i:])))
		}
	default:
		convertIntegers(dst, raw, e)
	}
}

func convertIntegers[T Number](dst []T, raw []byte, e element) {
	spare := 64 - 8*e.size
	for i := range dst {
		var bits uint64
		for j, b := range raw[i*e.size:][:e.size] {
			bits |= uint64(b) << (8 * j)
		}
		if e.kind == 'i' {
			dst[i] = T(int64(bits<<spare) >> spare)
		} else {
			dst[i] = T(bits)
		}
	}
}

// float16 decodes IEEE binary16: a sign, 5 bits of exponent and 10 of fraction.
func float16(bits uint16) float64 {
	sign := 1 - 2*float64(bits>>15)
	exponent, fraction := int(bits>>10&0x1f), float64(bits&0x3ff)
	switch {
	case exponent == 0:
		return sign * math.Ldexp(fraction, -24)
	case exponent < 0x1f:
		return sign * math.Ldexp(1024+fraction, exponent-25)
	case fraction == 0:
		return sign * math.Inf(1)
	default:
		return math.NaN()
	}
}
