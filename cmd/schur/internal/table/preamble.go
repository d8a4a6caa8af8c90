package table

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A preamble is the lines above a table's first row, whose comments may name the columns.
type preamble struct {
	lines     []string // up to that row's own; nil if there is no such row
	data      Row
	delimiter rune
}

func newPreamble(text string, delimiter rune, data Row) preamble {
	return preamble{strings.SplitN(text, "\n", data.Line+1)[:data.Line], data, delimiter}
}

var (
	commentMark = regexp.MustCompile(`^\s*[#%]+`)
	caption     = regexp.MustCompile(`^[^:,;|\t]*:\s`) // as in "Columns: "
	phrase      = regexp.MustCompile(`\S+(?: \S+)*`)
	word        = regexp.MustCompile(`\S+`)
)

// comments yields those that have a word or a number, with their lines, from the nearest to the data.
func (p preamble) comments(yield func(line int, text string) bool) {
	for line := len(p.lines) - 1; line > 0; line-- {
		text := p.lines[line-1]
		if commentMark.MatchString(text) && strings.ContainsFunc(text, unicode.IsLetter) && !yield(line, text) {
			return
		}
	}
}

// headerInComments finds the names in comments: each above its column, or else in a list with one for every column.
func (t *Table) headerInComments(p preamble, names []string) (heading, bool) {
	if above := p.aligned(names); hasNames(above.Cells, names) {
		if above.filled() < len(above.Cells) {
			t.note("the comment on line %d does not name every column, so its names are taken for those under them: %.40q", above.Line, above.Cells)
		}
		return headerIn(above, p.delimiter), true
	}
	for line, text := range p.comments {
		for _, cells := range p.lists(text) {
			if hasNames(cells, names) {
				return headerIn(Row{line, cells}, p.delimiter), true
			}
		}
	}
	return heading{}, false
}

// likeliestHeader returns the names in the last comments, if those can be read as a header.
func (p preamble) likeliestHeader(wanted []string) Row {
	isHeader := func(cells []string) bool { return cells != nil && !slices.ContainsFunc(cells, isQuantity) }
	if above := p.aligned(wanted); isHeader(above.Cells) {
		return above
	}
	for line, text := range p.comments {
		for _, cells := range p.lists(text) {
			if isHeader(cells) && !commentMark.MatchString(cells[0]) {
				return Row{line, cells}
			}
		}
		break
	}
	return Row{}
}

// lists returns the ways to cut a comment into one name for each column. Its delimiter need not be that of the rows.
func (p preamble) lists(text string) (lists [][]string) {
	add := func(cells []string) {
		width := len(p.data.Cells)
		if len(cells) >= width && (Row{Cells: cells[width:]}).isEmpty() && !isProse(cells) {
			lists = append(lists, cells[:width])
		}
	}
	cut := func(text string, delimiter rune) []string {
		if rows, _ := records(text, delimiter, 1); len(rows) == 1 {
			return rows[0].Cells
		}
		return nil
	}
	if whole := cut(text, p.delimiter); p.delimiter != ' ' || len(whole) > 0 && !isBareMark(whole[0]) {
		add(whole) // the mark may belong to the first name
	}
	bare := commentMark.ReplaceAllString(text, "")
	for _, list := range []string{caption.ReplaceAllString(bare, ""), bare} {
		list = strings.TrimSpace(list)
		for _, delimiter := range delimiters {
			if delimiter != ' ' || !strings.ContainsAny(list, ",;|") && !caption.MatchString(list) {
				add(cut(list, delimiter))
			}
		}
		add(phrase.FindAllString(list, -1))
	}
	return lists
}

func isBareMark(cell string) bool { return strings.Trim(cell, "#%") == "" }

var linkingWords = strings.Fields("the The of and for with each are against versus vs vs.")

// isProse reports whether cells are the words of a sentence, which may mention the names.
func isProse(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return slices.Contains(linkingWords, cell) })
}

// aligned returns the names that the last comments set out above columns of spaces. A name may
// take several lines; it is given whole, unless a part of it is among those that are wanted.
func (p preamble) aligned(wanted []string) (header Row) {
	if p.lines == nil || p.delimiter != ' ' {
		return Row{}
	}
	columns := spans(word, p.lines[len(p.lines)-1])
	parts := make([][]string, len(p.data.Cells))
	for line, text := range p.comments {
		names := namesAbove(text, columns)
		if len(names) != len(parts) || header.Line > line+1 {
			break
		}
		for column, name := range names {
			if name != "" {
				parts[column] = slices.Insert(parts[column], 0, name)
			}
		}
		header.Line = line
	}
	if header.Line == 0 {
		return Row{}
	}
	for _, lines := range parts {
		name := strings.Join(lines, " ")
		if i := slices.IndexFunc(lines, func(part string) bool { return matches(wanted, part) != nil }); i >= 0 {
			name = lines[i]
		}
		header.Cells = append(header.Cells, name)
	}
	return header
}

// namesAbove returns the phrase of a comment that stands above each column. It returns nil for
// prose, and unless each phrase has just one column to itself.
func namesAbove(text string, columns []span) []string {
	if mark := commentMark.FindString(text); mark != "#" || strings.HasPrefix(text, "# ") { // #YY is a name
		text = strings.Repeat(" ", len(mark)) + text[len(mark):]
	}
	phrases := spans(phrase, text)
	if len(phrases) < 2 || strings.Contains(text, "\t") {
		return nil
	}
	names := make([]string, len(columns))
	for _, name := range phrases {
		column := slices.IndexFunc(columns, name.overlaps)
		if column < 0 || names[column] != "" || slices.ContainsFunc(columns[column+1:], name.overlaps) {
			return nil
		}
		names[column] = strings.TrimSuffix(name.text, ",")
	}
	return names
}

// A span is a piece of a line, and its place in characters.
type span struct {
	text       string
	start, end int
}

func (s span) overlaps(other span) bool { return s.start < other.end && other.start < s.end }

func spans(pattern *regexp.Regexp, line string) (found []span) {
	offset, place := 0, 0
	for _, at := range pattern.FindAllStringIndex(line, -1) {
		text, start := line[at[0]:at[1]], place+utf8.RuneCountInString(line[offset:at[0]])
		offset, place = at[1], start+utf8.RuneCountInString(text)
		found = append(found, span{text, start, place})
	}
	return found
}
