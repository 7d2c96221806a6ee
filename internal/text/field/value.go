package field

import (
	"bytes"
	"strings"
)

// maxWrapped is how far into tensor(…) its number is looked for.
const maxWrapped = 100

// A value is what a line gives a field.
type value struct {
	text string
	// unit is a unit of time that follows after a space, as in "1200.5 ms".
	unit string
	// mayGrow says that nothing in the line shows where it ends.
	mayGrow bool
}

// absent reports a value that says "none yet", as an API does of a running job's exit code.
func (v value) absent() bool {
	return v.text == "" || v.text == "null" || v.text == "None" || v.text == "nil"
}

// valueOf returns the value that text starts with.
func valueOf(text []byte) value {
	if len(text) > 0 && isQuote(text[0]) {
		inner := quoted(text)
		return value{text: string(inner), mayGrow: len(inner) == len(text)-1}
	}
	word := wordAt(text)
	rest := text[len(word):]
	if bytes.HasPrefix(rest, []byte("(")) && isWrapper(string(word)) {
		return unwrap(text, len(word)+1)
	}
	if bytes.HasPrefix(word, []byte("[")) {
		return unwrap(text, 0)
	}
	// "1," may become 1,024.
	mayBeGrouped := string(rest) == "," && len(bytes.Trim(word, "0123456789+-.,/")) == 0
	v := value{text: string(trimStop(word)), mayGrow: len(rest) == 0 || mayBeGrouped}
	if len(rest) > 1 && rest[0] == ' ' && oneOf(rest[1], unitStarts) {
		next := trimStop(wordAt(rest[1:min(len(rest), maxWrapped)]))
		if secondsIn(string(next)) > 0 {
			v.unit = string(next)
			// "5 m" may become 5 ms.
			v.mayGrow = len(rest) == 1+len(next)
		}
	}
	return v
}

// wordAt returns text up to the first space or punctuation that ends a value.
func wordAt(text []byte) []byte {
	numeric := true
	for i, b := range text {
		switch b {
		case ' ', '\t', '\r', '\n', ';', ')', ']', '}', '|':
			return text[:i]
		case '(':
			if i > 0 {
				return text[:i]
			}
		case ',':
			if !numeric || !continuesNumber(text, i) {
				return text[:i]
			}
		}
		numeric = numeric && (isDigit(b) || oneOf(b, "+-.,/"))
	}
	return text
}

// continuesNumber reports a comma as in 1,024, 2,75 or 1.024,5, but not that of 0.3,7.
func continuesNumber(text []byte, comma int) bool {
	if comma == 0 || comma+1 == len(text) || !isDigit(text[comma-1]) || !isDigit(text[comma+1]) {
		return false
	}
	before := text[max(0, comma-maxWrapped):comma]
	return bytes.IndexByte(before, '.') < 0 || grouped(string(before), ".")
}

// trimStop takes the full stop off "final loss: 12.", and the colon off "iter 10:".
func trimStop(word []byte) []byte {
	n := len(word)
	if n > 1 && (word[n-1] == '.' || word[n-1] == ':' && isDigit(word[n-2])) {
		return word[:n-1]
	}
	return word
}

// isWrapper reports a name that Python prints around a number: tensor, Array, np.float64 and the like.
func isWrapper(name string) bool {
	name = strings.ToLower(name)
	last := name[strings.LastIndexByte(name, '.')+1:]
	return strings.HasSuffix(last, "tensor") || strings.HasSuffix(last, "array") ||
		strings.HasPrefix(last, "float") || strings.HasPrefix(name, "np.") || last == "decimal"
}

// unwrap returns the one number that stands at text[start:], in any brackets: tensor([[0.3]]) or [3/10].
// A list of several stays a word, since its first number does not speak for the others.
func unwrap(text []byte, start int) value {
	text = text[:min(len(text), start+maxWrapped)]
	mayGrow := !bytes.ContainsAny(text[start:], ")]")
	inner := bytes.TrimLeft(text[start:], "[ '")
	opened := bytes.Count(text[start:len(text)-len(inner)], []byte("["))
	word := wordAt(inner)
	alone := bytes.HasPrefix(trimBlanks(inner[len(word):]), bytes.Repeat([]byte("]"), opened))
	single := strings.TrimSuffix(string(word), "'")
	if _, ok := measure(single); ok && alone {
		return value{text: single, mayGrow: mayGrow}
	}
	return value{text: string(wordAt(text)), mayGrow: mayGrow}
}

func isQuote(b byte) bool { return b == '"' || b == '\'' }

// quoted returns what stands between text's first byte and its like.
func quoted(text []byte) []byte {
	for i := 1; i < len(text); i++ {
		switch text[i] {
		case text[0]:
			return text[1:i]
		case '\\':
			i++
		}
	}
	return text[1:]
}
