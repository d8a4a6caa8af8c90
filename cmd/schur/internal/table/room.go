package table

import (
	"fmt"
	"strings"

	"github.com/schur/schur/internal/memory"
)

// RequireRoom refuses text whose reading needs more bytes than can be had.
func RequireRoom(bytes int) error {
	if memory.Fits(bytes) {
		return nil
	}
	return fmt.Errorf("is too large for memory: reading it as text needs %w", memory.Shortage(bytes))
}

// A checkedText collects text while there is room for it to grow, and then to be copied.
type checkedText struct{ text strings.Builder }

func (c *checkedText) Write(p []byte) (int, error) {
	if length := c.text.Len() + len(p); length > c.text.Cap() {
		if err := RequireRoom(2 * length); err != nil {
			return 0, err
		}
	}
	return c.text.Write(p)
}

// roomForRows returns an empty list with room for the text's rows, if they will fit together with
// their cells and the columns of numbers that are read from them.
func roomForRows(text string, delimiter rune) ([]Row, error) {
	const bytesPerRow, bytesPerCell = 96, 32
	rows := strings.Count(text, "\n") + 1
	cells := rows + strings.Count(text, string(delimiter))
	if delimiter == ' ' { // a run of spaces is one delimiter
		cells = 0
		for range strings.FieldsSeq(text) {
			cells++
		}
	}
	if err := RequireRoom(len(text) + rows*bytesPerRow + cells*bytesPerCell); err != nil {
		return nil, err
	}
	return make([]Row, 0, rows), nil
}
