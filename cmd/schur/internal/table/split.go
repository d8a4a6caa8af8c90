package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxText    = 256 << 20
	sampleRows = 200 // enough to choose a delimiter by
)

// delimiters are tried in this order.
const delimiters = "\t;,| "

// ReadText reads a text file: UTF-8, or UTF-16 with a byte-order mark.
func ReadText(r io.Reader) (string, error) {
	var read checkedText
	if _, err := io.Copy(&read, io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxText+1)); err != nil {
		return "", err
	}
	if read.text.Len() > maxText {
		return "", fmt.Errorf("holds over %d MiB of text; save it as .npy or .npz", maxText>>20)
	}
	return read.text.String(), nil
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// plainLines ends every line of a table's text with \n, and lets no comment open a quote.
func plainLines(text string) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", errors.New("is not UTF-8 text; save it as CSV in UTF-8")
	}
	return unquoteComments(lineEnds.Replace(text)), nil
}

// split cuts the text into rows, less comments.
func split(text, decimal string) (rows []Row, delimiter rune, err error) {
	delimiter = takeSamples(text).best(func(row Row, delimiter rune) int { return plausibility(row, delimiter, decimal) })
	rows, err = records(text, delimiter, math.MaxInt)
	return dropComments(rows), delimiter, err
}

// samples are a text's first rows, as each delimiter would cut them.
type samples map[rune][]Row

func takeSamples(text string) samples {
	s := samples{}
	for _, delimiter := range delimiters {
		s[delimiter], _ = records(text, delimiter, sampleRows) // a wrong delimiter may fail, and scores low
	}
	return s
}

// best returns the first delimiter whose rows, less comments, score the most.
func (s samples) best(score func(row Row, delimiter rune) int) (delimiter rune) {
	best := -1
	for _, candidate := range delimiters {
		total := 0
		for _, row := range s[candidate] {
			if !row.isComment() && (candidate != ' ' || !row.startsWithPercent()) {
				total += score(row, candidate)
			}
		}
		if total > best {
			best, delimiter = total, candidate
		}
	}
	return delimiter
}

// plausibility scores a way of splitting by its numbers, less the text beside them. Where commas are
// known to be decimal marks, 1,5 outweighs 1 and 5. Spaces get nothing for cutting up a label, as in Mar 29 2020,5.
func plausibility(row Row, delimiter rune, decimal string) (score int) {
	if delimiter == ' ' && decimal != Comma && row.hasCutLabel() {
		return 0
	}
	for _, cell := range row.Cells {
		switch {
		case isMissing(cell):
		case !isNumber(cell):
			score--
		case decimal == Comma && strings.Contains(cell, ","):
			score += 7
		default:
			score += 3
		}
	}
	return max(score, 0)
}

// hasCutLabel reports whether a row that was split at its spaces has text, and another delimiter.
func (r Row) hasCutLabel() bool {
	return slices.ContainsFunc(r.Cells, isText) && strings.ContainsAny(strings.Join(r.Cells, ""), "\t;,|")
}

func newReader(text string, delimiter rune, lazyQuotes bool) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter, -1, lazyQuotes
	reader.TrimLeadingSpace = delimiter != '\t'
	return reader
}

// records reads rows until it has limit of them, besides comments and blank lines, which give rows with no cells.
// Stray quotes are allowed, except in a row of several lines, where one may have swallowed other rows.
func records(text string, delimiter rune, limit int) (rows []Row, err error) {
	if limit == math.MaxInt {
		if rows, err = roomForRows(text, delimiter); err != nil {
			return nil, err
		}
	}
	reader := newReader(text, delimiter, true)
	for next := 1; limit > 0; {
		start := reader.InputOffset()
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return rows, err
		}
		line, _ := reader.FieldPos(0)
		for ; next < line; next++ {
			rows = append(rows, Row{Line: next})
		}
		last, _ := reader.FieldPos(len(cells) - 1)
		next = last + strings.Count(cells[len(cells)-1], "\n") + 1
		if next > line+1 && strings.Contains(strings.Trim(text[start:reader.InputOffset()], "\n"), "\n") {
			if _, err := newReader(text[start:reader.InputOffset()], delimiter, false).Read(); err != nil {
				return rows, fmt.Errorf("line %d has a quote that is not closed", line)
			}
		}
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		if delimiter == ' ' && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if rows = append(rows, Row{line, cells}); !rows[len(rows)-1].isMarked() {
			limit--
		}
	}
	return rows, nil
}
