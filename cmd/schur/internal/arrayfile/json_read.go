package arrayfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/schur/schur/cmd/schur/internal/table"
	"github.com/schur/schur/internal/npy"
)

// jsonParser reads nested lists of numbers into flat slices. It takes the bare NaN and Infinity
// that Python writes, which encoding/json refuses.
type jsonParser struct {
	text string
	at   int

	// The array being read.
	shape npy.Shape // -1 until a list on that axis has ended
	rank  int       // -1 until a number is met
	data  []float64
}

// Parse reads one array written as in JSON: a number, or nested lists of numbers.
func Parse(name, text string) (*npy.Array, error) {
	p := &jsonParser{text: text}
	array, err := p.array(name)
	return array, p.finish(err)
}

// listJSON reads an object of named arrays, or else one array with no name.
func (f *File) listJSON(text string) error {
	p := &jsonParser{text: text}
	if !p.take('{') {
		array, err := Parse("", text)
		f.Arrays = []*npy.Array{array}
		return err
	}
	return p.finish(p.entries(func(name string) error {
		start := p.at
		array, reason := p.array(name)
		if reason != nil {
			reason = fmt.Errorf("array %q: %w", name, reason)
			located, stopped := p.locate(reason), p.at
			if p.at = start; p.skip(0) != nil {
				p.at = stopped
				return reason
			}
			reason = located
		}
		return f.add(name, array, reason)
	}))
}

// finish requires the end of the text, and gives any error its line.
func (p *jsonParser) finish(err error) error {
	if p.skipSpace(); err == nil && p.at < len(p.text) {
		err = p.unexpected("the end")
	}
	if err != nil {
		return p.locate(err)
	}
	return nil
}

func (p *jsonParser) locate(err error) error {
	return fmt.Errorf("line %d: %w", 1+strings.Count(p.text[:p.at], "\n"), err)
}

// entries calls value after each name of an object whose brace is open.
func (p *jsonParser) entries(value func(name string) error) error {
	_, err := p.items('}', func() error {
		name, ok := p.quoted()
		if !ok || !p.take(':') {
			return p.unexpected(`"name": and an array`)
		}
		return value(name)
	})
	return err
}

// skip passes over a value of any kind: text, an object, or lists of any lengths.
func (p *jsonParser) skip(depth int) (err error) {
	switch {
	case depth > npy.MaxAxes:
		return errTooDeep
	case p.take('{'):
		return p.entries(func(string) error { return p.skip(depth + 1) })
	case p.take('['):
		_, err = p.items(']', func() error { return p.skip(depth + 1) })
		return err
	}
	if _, ok := p.quoted(); !ok {
		_, err = p.number()
	}
	return err
}

func (p *jsonParser) array(name string) (*npy.Array, error) {
	p.shape, p.rank, p.data = npy.Shape{}, -1, nil
	if err := p.value(0); err != nil {
		return nil, err
	}
	return npy.New(name, p.shape, p.data), nil
}

var (
	errUnevenDepth = errors.New("numbers and lists stand side by side; wanted rows of one length")
	errTooDeep     = fmt.Errorf("lists are nested too deep; the limit is %d", npy.MaxAxes)
)

func (p *jsonParser) value(axis int) error {
	if !p.take('[') {
		number, err := p.number()
		if err != nil {
			return err
		}
		if len(p.data) == cap(p.data) {
			if err := table.RequireRoom(2 * 8 * len(p.data)); err != nil {
				return err
			}
		}
		p.data = append(p.data, number)
		if p.rank = axis; axis != len(p.shape) {
			return errUnevenDepth
		}
		return nil
	}
	switch axis {
	case p.rank:
		return errUnevenDepth
	case npy.MaxAxes:
		return errTooDeep
	case len(p.shape):
		p.shape = append(p.shape, -1)
	}
	length, err := p.items(']', func() error { return p.value(axis + 1) })
	if err != nil {
		return err
	}
	if p.shape[axis] >= 0 && p.shape[axis] != length {
		return fmt.Errorf("a row has length %d, but those before it have length %d", length, p.shape[axis])
	}
	p.shape[axis] = length
	return nil
}

// items calls item for each of the comma-separated items before the closing bracket, and counts them.
func (p *jsonParser) items(closing byte, item func() error) (count int, err error) {
	for ; !p.take(closing); count++ {
		if count > 0 && !p.take(',') {
			return 0, p.unexpected(fmt.Sprintf("a comma or %c", closing))
		}
		if err := item(); err != nil {
			return 0, err
		}
	}
	return count, nil
}

var jsonWords = map[string]float64{"null": math.NaN(), "true": 1, "false": 0}

func (p *jsonParser) number() (float64, error) {
	start := p.at
	word, ok := p.quoted()
	if !ok {
		for p.at < len(p.text) && p.text[p.at] > ' ' && strings.IndexByte(",]}", p.text[p.at]) < 0 {
			p.at++
		}
		word = p.text[start:p.at]
	}
	value, err := strconv.ParseFloat(word, 64)
	if err != nil {
		if value, ok = jsonWords[word]; !ok {
			p.at = start
			return 0, p.unexpected("a number")
		}
	}
	return value, nil
}

// quoted takes a string, if one comes next.
func (p *jsonParser) quoted() (text string, ok bool) {
	if p.skipSpace(); !strings.HasPrefix(p.text[p.at:], `"`) {
		return "", false
	}
	decoder := json.NewDecoder(strings.NewReader(p.text[p.at:]))
	if decoder.Decode(&text) != nil {
		return "", false
	}
	p.at += int(decoder.InputOffset())
	return text, true
}

// take takes c, if it comes next.
func (p *jsonParser) take(c byte) bool {
	if p.skipSpace(); p.at == len(p.text) || p.text[p.at] != c {
		return false
	}
	p.at++
	return true
}

func (p *jsonParser) skipSpace() {
	for p.at < len(p.text) && p.text[p.at] <= ' ' {
		p.at++
	}
}

func (p *jsonParser) unexpected(wanted string) error {
	if p.at == len(p.text) {
		return fmt.Errorf("the text ends; wanted %s", wanted)
	}
	found, _, _ := strings.Cut(p.text[p.at:], "\n")
	return fmt.Errorf("found %.20q; wanted %s", found, wanted)
}
