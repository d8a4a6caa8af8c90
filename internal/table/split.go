package table

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxText    = 256 << 20
	sampleRows = 200 // enough to choose a delimiter by
)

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

// split cuts the text into rows, at the delimiter that yields the most numbers.
func split(text, decimal string) (rows []Row, delimiter rune, err error) {
	if strings.Contains(text, "\x00") {
		return nil, 0, errors.New("is not UTF-8 text; save it as CSV in UTF-8")
	}
	text = lineEnds.Replace(text)
	best := -1
	for _, candidate := range "\t;,| " {
		sample, _ := records(text, candidate, sampleRows) // a wrong delimiter may fail, and scores low
		if score := plausibility(sample, decimal); score > best {
			best, delimiter = score, candidate
		}
	}
	rows, err = records(text, delimiter, math.MaxInt)
	return rows, delimiter, err
}

// plausibility scores a way of splitting by its numbers, less the text beside them. Where commas are
// known to be decimal marks, 1,5 outweighs 1 and 5.
func plausibility(rows []Row, decimal string) (total int) {
	for _, row := range rows {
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

// records reads up to limit rows. A blank line gives a row with no cells; a comment gives none.
func records(text string, delimiter rune, limit int) (rows []Row, err error) {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord, reader.LazyQuotes = delimiter, -1, true
	reader.TrimLeadingSpace = delimiter != '\t'
	for next := 1; len(rows) < limit; {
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
		for i, cell := range cells {
			cells[i] = strings.TrimSpace(cell)
		}
		if delimiter == ' ' && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		if row := (Row{line, cells}); !comment.MatchString(row.first()) {
			rows = append(rows, row)
		}
	}
	return rows, nil
}
