package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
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
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxText+1)); err != nil {
		return "", err
	}
	if text.Len() > maxText {
		return "", fmt.Errorf("holds over %d MiB of text; save it as .npy or .npz", maxText>>20)
	}
	return text.String(), nil
}

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// readLines reads a table's text, with every line ended by \n.
func readLines(r io.Reader) (string, error) {
	text, err := ReadText(r)
	if strings.Contains(text, "\x00") {
		return "", errors.New("is not UTF-8 text; save it as CSV in UTF-8")
	}
	return lineEnds.Replace(text), err
}

// split cuts the text into rows, less comments, at the delimiter that yields the most numbers.
func split(text, decimal string) (rows []Row, delimiter rune, err error) {
	best := -1
	for _, candidate := range delimiters {
		sample, _ := records(text, candidate, sampleRows) // a wrong delimiter may fail, and scores low
		if score := plausibility(slices.DeleteFunc(sample, Row.isComment), candidate, decimal); score > best {
			best, delimiter = score, candidate
		}
	}
	rows, err = records(text, delimiter, math.MaxInt)
	return slices.DeleteFunc(rows, Row.isComment), delimiter, err
}

// plausibility scores a way of splitting by its numbers, less the text beside them. Where commas are
// known to be decimal marks, 1,5 outweighs 1 and 5. Spaces get nothing for cutting up a label, as in Mar 29 2020,5.
func plausibility(rows []Row, delimiter rune, decimal string) (total int) {
	for _, row := range rows {
		if delimiter == ' ' && decimal != Comma && slices.ContainsFunc(row.Cells, isText) && strings.ContainsAny(strings.Join(row.Cells, ""), "\t;,|") {
			continue
		}
		score := 0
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
		total += max(score, 0)
	}
	return total
}

// comment matches a line that starts with #, unless it is a spreadsheet's #N/A, #DIV/0! or the like.
var comment = regexp.MustCompile(`^#(?:$|[^A-Z]|[A-Z][^A-Z/])`)

func (r Row) isComment() bool {
	return strings.HasPrefix(r.first(), "#") && comment.MatchString(r.first())
}

func newReader(text string, delimiter rune, lazyQuotes bool) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter, -1, lazyQuotes
	reader.TrimLeadingSpace = delimiter != '\t'
	return reader
}

// records reads up to limit rows. A blank line gives a row with no cells. Stray quotes are
// allowed, except in a row of several lines, where one may have swallowed other rows.
func records(text string, delimiter rune, limit int) (rows []Row, err error) {
	reader := newReader(text, delimiter, true)
	for next := 1; len(rows) < limit; {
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
		rows = append(rows, Row{line, cells})
	}
	return rows, nil
}
