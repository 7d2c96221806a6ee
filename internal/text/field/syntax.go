package field

// MaxDepth is how deep JSON may nest.
const MaxDepth = 10_000

// A Checker follows the syntax of one JSON value in any number of pieces, in
// memory that does not grow with it. It takes Python's NaN and Infinity.
type Checker struct {
	expects expectation
	// closers has the bracket that ends each open object or array.
	closers []byte
	// inKey says that the string being read is a key.
	inKey bool
	// token is the number or word being read, with each run of digits cut to two.
	token []byte
	// hexLeft counts the digits that a \u still needs.
	hexLeft int
}

type expectation uint8

const (
	aValue expectation = iota
	aValueOrCloser
	aKey
	aKeyOrCloser
	aColon
	aCommaOrCloser
	moreOfAString
	anEscape
	moreOfAToken
	nothingMore
	broken
)

// Take reads text up to the end of the value or its first fault, and returns how much that is.
func (c *Checker) Take(text []byte) (n int) {
	for ; n < len(text) && c.expects < nothingMore; n++ {
		for c.expects == moreOfAString && c.hexLeft == 0 && n+1 < len(text) && text[n] >= ' ' && text[n] != '"' && text[n] != '\\' {
			n++
		}
		c.next(text[n])
	}
	return n
}

// Broken reports that no further text can make a value of it.
func (c *Checker) Broken() bool { return c.expects == broken }

// Whole reports that the text so far is one value.
func (c *Checker) Whole() bool {
	return c.expects == nothingMore || c.expects == moreOfAToken && len(c.closers) == 0 && validToken(c.token)
}

func (c *Checker) next(b byte) {
	switch c.expects {
	case moreOfAString, anEscape:
		c.inString(b)
		return
	case moreOfAToken:
		if isTokenByte(b) {
			c.addToToken(b)
			return
		}
		c.endValue()
		if !validToken(c.token) || c.expects == nothingMore && !isSpace(b) {
			c.expects = broken
		}
	default:
	}
	if !isSpace(b) && c.expects < nothingMore {
		c.punctuate(b)
	}
}

func (c *Checker) punctuate(b byte) {
	value := c.expects == aValue || c.expects == aValueOrCloser
	key := c.expects == aKey || c.expects == aKeyOrCloser
	mayClose := c.expects == aValueOrCloser || c.expects == aKeyOrCloser || c.expects == aCommaOrCloser
	switch {
	case b == '"' && (value || key):
		c.expects = moreOfAString
		c.inKey = key
	case b == '{' && value && len(c.closers) < MaxDepth:
		c.expects = aKeyOrCloser
		c.closers = append(c.closers, '}')
	case b == '[' && value && len(c.closers) < MaxDepth:
		c.expects = aValueOrCloser
		c.closers = append(c.closers, ']')
	case value && isTokenByte(b):
		c.expects = moreOfAToken
		c.token = append(c.token[:0], b)
	case mayClose && b == c.closers[len(c.closers)-1]:
		c.closers = c.closers[:len(c.closers)-1]
		c.endValue()
	case b == ':' && c.expects == aColon, b == ',' && c.expects == aCommaOrCloser && c.closers[len(c.closers)-1] == ']':
		c.expects = aValue
	case b == ',' && c.expects == aCommaOrCloser:
		c.expects = aKey
	default:
		c.expects = broken
	}
}

func (c *Checker) inString(b byte) {
	switch escaped := c.expects == anEscape; {
	case c.hexLeft > 0 && (isDigit(b) || b|0x20-'a' < 6):
		c.hexLeft--
	case c.hexLeft > 0, b < ' ', escaped && !oneOf(b, `"\/bfnrtu`):
		c.expects = broken
	case escaped:
		c.expects = moreOfAString
		if b == 'u' {
			c.hexLeft = 4
		}
	case b == '\\':
		c.expects = anEscape
	case b == '"' && c.inKey:
		c.expects = aColon
	case b == '"':
		c.endValue()
	}
}

func (c *Checker) endValue() {
	c.expects = aCommaOrCloser
	if len(c.closers) == 0 {
		c.expects = nothingMore
	}
}

func (c *Checker) addToToken(b byte) {
	const longest = len("-00.00e+00")
	if n := len(c.token); n > longest {
		c.expects = broken
	} else if n < 2 || !isDigit(b) || !isDigit(c.token[n-1]) || !isDigit(c.token[n-2]) {
		c.token = append(c.token, b)
	}
}

func validToken(token []byte) bool {
	switch string(token) {
	case "true", "false", "null", "NaN", "Infinity", "-Infinity":
		return true
	}
	skip := func(bytes string) bool {
		found := len(token) > 0 && oneOf(token[0], bytes)
		if found {
			token = token[1:]
		}
		return found
	}
	digits := func() bool {
		const all = "0123456789"
		found := skip(all)
		return skip(all) || found
	}
	skip("-")
	ok := (skip("0") || digits()) && (!skip(".") || digits())
	if skip("eE") {
		skip("+-")
		ok = ok && digits()
	}
	return ok && len(token) == 0
}

func oneOf(b byte, set string) bool {
	for i := range len(set) {
		if set[i] == b {
			return true
		}
	}
	return false
}

func isDigit(b byte) bool { return b-'0' <= 9 }

func isLetter(b byte) bool { return b|0x20-'a' < 26 }

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\t' || b == '\r' }

func isTokenByte(b byte) bool { return isDigit(b) || isLetter(b) || b == '-' || b == '+' || b == '.' }
