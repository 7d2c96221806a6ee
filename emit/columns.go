package emit

import (
	"golang.org/x/text/width"

	"evt/internal/text/spell"
)

// Columns returns how wide text is at a terminal.
func Columns(text string) (columns int) {
	for _, r := range text {
		columns += runeColumns(r)
	}
	return columns
}

func runeColumns(r rune) int {
	if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
		return 2
	}
	return 1
}

// FitColumns cuts text, with an ellipsis, unless it is narrower than so many columns.
func FitColumns(text string, columns int) string {
	used := 0
	for i, r := range text {
		used += runeColumns(r)
		if used >= columns {
			return text[:i] + spell.Ellipsis
		}
	}
	return text
}
