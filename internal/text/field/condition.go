package field

import (
	"math"
	"slices"
	"strings"
)

// maxGlances bounds the values that mayFit looks at in one line.
const maxGlances = 16

// A Condition is one comparison, or several conditions joined by and or by or.
// It has no state, so it may be shared.
type Condition struct {
	comparison *comparison
	parts      []*Condition
	// all says that the parts are joined by and.
	all bool
	// source is the whole condition as it was written. Its parts have none.
	source string
}

func (c *Condition) String() string { return c.source }

// A comparison is FIELD OP VALUE.
type comparison struct {
	key key
	// leaf is the last part of the field's name, if a line must spell that as it is.
	leaf     key
	operator string
	// text is the VALUE as written, and amount its number or its nanoseconds.
	text   string
	scale  scale
	amount float64
	// quoted makes == and != compare text, so that "1.10" is not 1.1.
	quoted bool
	// forSuccess makes NaN fit nothing.
	forSuccess bool
}

// A scale is what a comparison's VALUE is.
type scale uint8

const (
	words scale = iota
	numbers
	times
)

// An answer is ordered so that and is the least of its parts, and or the greatest.
type answer uint8

const (
	no answer = iota
	// unclear is for a value that cannot be compared. It does not fit.
	unclear
	yes
)

func answerOf(fits bool) answer {
	if fits {
		return yes
	}
	return no
}

// Fits reports whether a line meets the condition.
func (c *Condition) Fits(text []byte) bool { return c.test(text, yes, nil) == yes }

// FitsUnfinished is Fits for a line that has no end yet. A field counts
// only if a separator follows its value, since loss=1 may become loss=10.
func (c *Condition) FitsUnfinished(start []byte) bool {
	record := Read(start)
	record.unfinished = true
	return c.combine(func(c *comparison) answer { return c.judge(record) }) == yes
}

// test answers for a line. Below the least answer that matters, it may say no.
// doubt is told of each value that could not be compared, if that matters.
func (c *Condition) test(text []byte, least answer, doubt func(*comparison, value)) answer {
	if c.combine(func(c *comparison) answer { return c.mayFit(text) }) < least {
		return no
	}
	record := Read(text)
	result := c.combine(func(c *comparison) answer { return c.judge(record) })
	if result == unclear && least == unclear {
		for _, c := range c.comparisons() {
			if c.judge(record) == unclear {
				v, _ := record.get(c.key)
				doubt(c, v)
			}
		}
	}
	return result
}

func (c *Condition) combine(ask func(*comparison) answer) answer {
	if c.comparison != nil {
		return ask(c.comparison)
	}
	result := answerOf(c.all)
	for _, part := range c.parts {
		if c.all {
			result = min(result, part.combine(ask))
		} else {
			result = max(result, part.combine(ask))
		}
		if result == answerOf(!c.all) {
			break
		}
	}
	return result
}

func (c *Condition) comparisons() []*comparison {
	if c.comparison != nil {
		return []*comparison{c.comparison}
	}
	var all []*comparison
	for _, part := range c.parts {
		all = append(all, part.comparisons()...)
	}
	return all
}

func (c *comparison) judge(record Record) answer {
	v, ok := record.get(c.key)
	if !ok || record.unfinished && v.mayGrow {
		return no
	}
	return c.compare(v)
}

// mayFit spares most lines the parsing of their JSON: it gives the best answer of any value beside the name.
func (c *comparison) mayFit(text []byte) answer {
	if c.leaf.name == "" || c.operator == "!=" {
		return yes
	}
	best := no
	glances := 0
	for p := range pairs(text, c.leaf) {
		glances++
		// JSON reads escapes, lists and objects in its own way.
		if glances > maxGlances || p.quote == '"' && oneOf(p.rest[0], "[{") {
			return yes
		}
		v, ok := p.value()
		if strings.Contains(v.text, `\`) {
			return yes
		}
		if ok {
			best = max(best, c.compare(v))
		}
	}
	return best
}

func (c *comparison) compare(v value) answer {
	isText := c.scale == words || c.quoted && !c.ordered()
	if isText && strings.EqualFold(v.text, c.text) {
		return answerOf(c.operator == "==")
	}
	n, isNumber := measure(v.text)
	if isNumber && math.IsNaN(n) {
		return answerOf(c.fitsNaN())
	}
	if isText {
		return answerOf(c.operator == "!=")
	}
	measured := isNumber && c.scale == numbers
	if c.scale == times {
		n, measured = nanoseconds(v.text + v.unit)
	}
	switch {
	case measured:
		return answerOf(c.compareAmount(n, v.text))
	case c.operator == "!=":
		return answerOf(!strings.EqualFold(v.text, c.text))
	case v.absent() && !math.IsNaN(c.amount):
		// Beside nan, null is in doubt, since that is how JavaScript writes NaN.
		return no
	}
	return unclear
}

// fitsNaN lets a loss that has become NaN pass any threshold, but never bring success.
func (c *comparison) fitsNaN() bool {
	switch {
	case c.forSuccess:
		return false
	case c.ordered():
		return true
	}
	return math.IsNaN(c.amount) == (c.operator == "==")
}

func (c *comparison) ordered() bool { return c.operator != "==" && c.operator != "!=" }

func (c *comparison) compareAmount(n float64, text string) bool {
	switch c.operator {
	case "<":
		return n < c.amount
	case "<=":
		return n <= c.amount
	case ">":
		return n > c.amount
	case ">=":
		return n >= c.amount
	}
	equal := n == c.amount
	// A long id has more digits than a float.
	if math.Abs(n) >= 1<<53 && strings.Trim(text+c.text, "0123456789") == "" {
		equal = text == c.text
	}
	return equal == (c.operator == "==")
}

// Hints returns words of which each line that fits has one, in some case. The
// empty word stands for any line.
func (c *Condition) Hints() []string {
	hints, _ := c.hints()
	return hints
}

// hints also says whether they are all values, which are rarer than names.
func (c *Condition) hints() (hints []string, values bool) {
	if c := c.comparison; c != nil {
		if word := longestWord(c.text); c.operator == "==" && c.scale == words && len(word) >= 3 {
			return []string{word}, true
		}
		return []string{longestWord(c.key.name)}, false
	}
	values = !c.all
	for i, part := range c.parts {
		own, ownValues := part.hints()
		switch {
		case !c.all:
			hints = append(hints, own...)
			values = values && ownValues
		case i == 0 || ownValues && !values:
			hints = own
			values = ownValues
		}
	}
	return hints, values
}

// longestWord returns a part of text that JSON never escapes, and that is no index.
func longestWord(text string) string {
	parts := strings.FieldsFunc(text, func(r rune) bool { return r > 'z' || !isNameByte(byte(r)) })
	parts = slices.DeleteFunc(parts, func(word string) bool { return strings.Trim(word, "0123456789") == "" })
	return slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
}
