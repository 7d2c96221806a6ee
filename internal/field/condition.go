package field

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// A Condition is a test of a line's fields. It has no state, so it may be shared.
type Condition struct {
	// With parts, all or any of them must fit.
	parts []*Condition
	all   bool

	key
	operator, value string
	number          float64
	numeric         bool
	// leaf is the last part of name, if a line must spell that as it is.
	leaf key
	// forSuccess makes NaN fit nothing.
	forSuccess bool
}

// Fits reports whether a line meets the condition.
func (c *Condition) Fits(text []byte) bool {
	if !c.holds(func(c *Condition) bool { return c.mayFit(text) }) {
		return false
	}
	record := Read(text)
	return c.holds(func(c *Condition) bool {
		value, ok := record.get(c.key)
		return ok && c.compare(value)
	})
}

func (c *Condition) holds(comparison func(*Condition) bool) bool {
	if c.parts == nil {
		return comparison(c)
	}
	for _, part := range c.parts {
		if part.holds(comparison) != c.all {
			return !c.all
		}
	}
	return c.all
}

// mayFit spares most lines the parsing of their JSON: it asks whether any value
// beside the name would do.
func (c *Condition) mayFit(text []byte) bool {
	if c.leaf.name == "" || c.operator == "!=" {
		return true
	}
	for p := range pairs(text, c.leaf) {
		if bytes.IndexByte(p.value, '\\') >= 0 || bytes.IndexByte(p.value, ',') >= 0 || c.compare(string(p.value)) {
			return true
		}
	}
	return false
}

func (c *Condition) compare(value string) bool {
	n, numeric := number(value)
	if numeric && math.IsNaN(n) {
		return !c.forSuccess && (c.operator[0] == '<' || c.operator[0] == '>' || math.IsNaN(c.number) == (c.operator == "=="))
	}
	numeric = numeric && c.numeric
	switch c.operator {
	case "<":
		return numeric && n < c.number
	case "<=":
		return numeric && n <= c.number
	case ">":
		return numeric && n > c.number
	case ">=":
		return numeric && n >= c.number
	}
	// A long id has more digits than a float.
	longID := numeric && math.Abs(n) >= 1<<53 && strings.Trim(value+c.value, "0123456789") == ""
	equal := numeric && !longID && n == c.number || strings.EqualFold(value, c.value)
	return equal == (c.operator == "==")
}

// Names returns the fields that the condition reads.
func (c *Condition) Names() (names []string) {
	if c.parts == nil {
		return []string{c.name}
	}
	for _, part := range c.parts {
		names = append(names, part.Names()...)
	}
	return names
}

// Hints returns words of which each line that fits has one, in some case. The
// empty word stands for any line.
func (c *Condition) Hints() []string {
	hints, _ := c.hints()
	return hints
}

// hints also says whether they are all values, which are rarer than names.
func (c *Condition) hints() (words []string, values bool) {
	if c.parts == nil {
		if word := longestWord(c.value); c.operator == "==" && !c.numeric && len(word) >= 3 {
			return []string{word}, true
		}
		return []string{Hint(c.name)}, false
	}
	values = !c.all
	for i, part := range c.parts {
		switch own, ownValues := part.hints(); {
		case !c.all:
			words, values = append(words, own...), values && ownValues
		case i == 0 || ownValues && !values:
			words, values = own, ownValues
		}
	}
	return words, values
}

// Hint returns a word that each line with the named field has, in some case.
func Hint(name string) string { return longestWord(name) }

// longestWord returns a part of text that JSON never escapes, and that is no index.
func longestWord(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r > 'z' || !isNameByte(byte(r)) })
	words = slices.DeleteFunc(words, func(word string) bool { return strings.Trim(word, "0123456789") == "" })
	return slices.MaxFunc(append(words, ""), func(a, b string) int { return len(a) - len(b) })
}
