package field

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxBrackets is how deep an expression may nest.
const maxBrackets = 100

const operatorBytes = "=!<>&|~"

// Parse reads FIELD OP VALUE, joined by and, or and brackets. forSuccess says
// that a line which fits brings DONE. Its error has the place and the fix.
func Parse(text string, forSuccess bool) (*Condition, error) {
	p := &parser{text: text, forSuccess: forSuccess}
	p.advance()
	c := p.joined("or", 0)
	switch {
	case p.token == "&&" || p.token == "&":
		p.fail("write and")
	case p.token == "||" || p.token == "|":
		p.fail("write or")
	case p.token == ")":
		p.fail("no bracket is open")
	case p.token != "":
		p.fail("expected and, or or the end; put a value that has spaces in quotes")
	}
	if p.err != nil {
		return nil, p.err
	}
	c.source = text
	return c, nil
}

// Vet refuses what Parse takes only because a job's record may have it. As numbers, version 3.9 would be above "3.11".
func (c *Condition) Vet() error {
	for _, part := range c.comparisons() {
		isDecimal := part.scale == numbers && strings.Contains(part.text, ".")
		if part.quoted && part.ordered() && isDecimal {
			return fmt.Errorf("%#.200q: a value in quotes is text, which only == and != take; for a number, leave out the quotes", c.source)
		}
	}
	return nil
}

type parser struct {
	text       string
	forSuccess bool
	// token is text[start:end], with any quotes. It is empty at the end, and after an error.
	token      string
	start, end int
	err        error
}

func (p *parser) fail(fix string) {
	if p.err == nil && p.token == "" {
		p.err = fmt.Errorf("at the end: %s", fix)
	} else if p.err == nil {
		p.err = fmt.Errorf("at column %d, %#q: %s", utf8.RuneCountInString(p.text[:p.start])+1, p.token, fix)
	}
	p.token = ""
	p.end = len(p.text)
}

func (p *parser) advance() {
	rest := strings.TrimLeft(p.text[p.end:], " \t\r\n")
	size := len(rest)
	switch {
	case rest == "":
	case rest[0] == '(' || rest[0] == ')':
		size = 1
	case rest[0] == '"' || rest[0] == '\'':
		size = strings.IndexByte(rest[1:], rest[0]) + 2
	case oneOf(rest[0], operatorBytes):
		size -= len(strings.TrimLeft(rest, operatorBytes))
	case strings.ContainsAny(rest, " \t\r\n()"+operatorBytes):
		size = strings.IndexAny(rest, " \t\r\n()"+operatorBytes)
	}
	p.start = len(p.text) - len(rest)
	p.end = p.start + size
	p.token = rest[:size]
	if p.token == `"` || p.token == "'" {
		p.fail("this quote is never closed")
	}
}

// joined reads parts with a word between them; and binds tighter than or.
func (p *parser) joined(word string, depth int) *Condition {
	c := &Condition{all: word == "and"}
	for {
		if c.all {
			c.parts = append(c.parts, p.operand(depth))
		} else {
			c.parts = append(c.parts, p.joined("and", depth))
		}
		if !strings.EqualFold(p.token, word) {
			break
		}
		p.advance()
	}
	if len(c.parts) == 1 {
		return c.parts[0]
	}
	return c
}

func (p *parser) operand(depth int) *Condition {
	if p.token != "(" {
		return &Condition{comparison: p.comparison()}
	}
	if depth == maxBrackets {
		p.fail(fmt.Sprintf("brackets may nest %d deep", maxBrackets))
		return nil
	}
	p.advance()
	c := p.joined("or", depth+1)
	if p.token != ")" {
		p.fail("expected and, or or a closing bracket")
	}
	p.advance()
	return c
}

// word returns the token without its quotes, unless it is punctuation.
func (p *parser) word() (text string, ok bool) {
	if p.token == "" || oneOf(p.token[0], "()"+operatorBytes) {
		return "", false
	}
	if p.token[0] == '"' || p.token[0] == '\'' {
		return p.token[1 : len(p.token)-1], true
	}
	return p.token, true
}

func (p *parser) comparison() *comparison {
	c := &comparison{forSuccess: p.forSuccess}
	name := p.field()
	c.operator = p.token
	if !slices.Contains([]string{"==", "!=", "<", "<=", ">", ">="}, c.operator) {
		p.fail("expected one of == != < <= > >=")
	}
	p.advance()
	p.value(c)
	c.key = keyOf(name, c.scale != words)
	if leaf := name[strings.LastIndexByte(name, '.')+1:]; leaf == longestWord(leaf) {
		c.leaf = keyOf(leaf, c.key.spaced)
	}
	return c
}

func (p *parser) field() string {
	word, _ := p.word()
	// jq's habit is harmless.
	name := strings.TrimPrefix(word, ".")
	if name == "" || p.token == "not" {
		p.fail("expected a field, as in loss > 10 or level != info")
	} else if strings.ContainsAny(p.token, "[]") && p.token == word {
		p.fail("write an index with dots, as in items.0.state")
	}
	p.advance()
	return name
}

func (p *parser) value(c *comparison) {
	text, ok := p.word()
	c.text = text
	if n, ok := number(text); ok {
		c.scale = numbers
		c.amount = n
	} else if n, ok := nanoseconds(text); ok {
		c.scale = times
		c.amount = n
	}
	// The quotes of '2 minutes' are only there for its space.
	c.quoted = text != p.token && !strings.Contains(text, " ")
	switch {
	case !ok || strings.EqualFold(p.token, "and") || strings.EqualFold(p.token, "or"):
		p.fail("expected a value; put one that is and, or or punctuation in quotes")
	case c.ordered() && (c.scale == words || math.IsNaN(c.amount)):
		p.fail(c.operator + " needs a plain number, or a time such as 500ms; compare words and nan with == or !=")
	}
	p.advance()
}
