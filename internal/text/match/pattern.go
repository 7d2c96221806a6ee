package match

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// Options are grep's flags for how patterns are read.
type Options struct {
	IgnoreCase bool
	Fixed      bool
	Word       bool
}

// A Pattern is one checked expression with its options applied.
type Pattern struct {
	tree *syntax.Regexp
	// word wants no word character beside the match, and grep says that the user wrote it.
	word, grep bool
	// source is what the user wrote.
	source string
}

func (p Pattern) String() string { return p.source }

// Parse checks a user's pattern, which means what it does to grep -E in a UTF-8
// locale, with RE2's additions. Its error names the fix.
func Parse(text string, options Options) (p Pattern, err error) {
	if strings.ContainsAny(text, "\r\n") {
		return p, errors.New("a pattern sees one line at a time; repeat the flag for each line")
	}
	p.source = text
	flags := syntax.Perl
	if options.IgnoreCase {
		flags |= syntax.FoldCase
	}
	if options.Fixed {
		flags |= syntax.Literal
	} else if text, err = fromGrep(text, options.IgnoreCase); err != nil {
		return p, err
	}
	if p.tree, err = syntax.Parse(text, flags); err != nil {
		return p, explain(err)
	}
	if options.Word && canBeEmpty(p.tree) {
		return p, errors.New("with -w a pattern must match some text; write + for *, or leave out -w")
	}
	p.word, p.grep = options.Word, true
	return p, nil
}

func canBeEmpty(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral, syntax.OpCharClass, syntax.OpAnyChar, syntax.OpAnyCharNotNL, syntax.OpNoMatch:
		return re.Op == syntax.OpLiteral && len(re.Rune) == 0
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !canBeEmpty(sub) })
	case syntax.OpAlternate, syntax.OpRepeat:
		return re.Op == syntax.OpRepeat && re.Min == 0 || slices.ContainsFunc(re.Sub, canBeEmpty)
	default:
		return true
	}
}

// AnyCase returns a pattern for plain text in any case.
func AnyCase(text string) Pattern { return MustParse("(?i)" + regexp.QuoteMeta(text))[0] }

// asserts reports whether an expression has one of some empty-width operators.
func asserts(re *syntax.Regexp, ops ...syntax.Op) bool {
	return slices.Contains(ops, re.Op) || slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return asserts(sub, ops...) })
}

// Unanchored returns a pattern that matches wherever p would with ^ and $ left out.
func (p Pattern) Unanchored() Pattern {
	var loosen func(re *syntax.Regexp) *syntax.Regexp
	loosen = func(re *syntax.Regexp) *syntax.Regexp {
		if re.Op == syntax.OpBeginText || re.Op == syntax.OpEndText {
			return &syntax.Regexp{Op: syntax.OpEmptyMatch}
		}
		loose := *re
		loose.Sub = nil
		for _, sub := range re.Sub {
			loose.Sub = append(loose.Sub, loosen(sub))
		}
		return &loose
	}
	return Pattern{tree: loosen(p.tree)}
}

// MustParse takes patterns from evt's own tables, in plain RE2 syntax.
func MustParse(texts ...string) []Pattern {
	patterns := make([]Pattern, len(texts))
	for i, text := range texts {
		var err error
		if patterns[i].tree, err = syntax.Parse(text, syntax.Perl); err != nil {
			panic(err)
		}
	}
	return patterns
}

var errBackreference = errors.New("RE2 has no backreferences; write the repeated part out again")

func explain(err error) error {
	var bad *syntax.Error
	if !errors.As(err, &bad) {
		return err
	}
	begins := func(prefixes ...string) bool {
		for _, prefix := range prefixes {
			if strings.HasPrefix(bad.Expr, prefix) {
				return true
			}
		}
		return false
	}
	switch {
	case begins("(?!", "(?<!"):
		return errors.New("RE2 has no negative lookahead or lookbehind; drop the unwanted lines with --exclude")
	case begins("(?=", "(?<="):
		return errors.New("RE2 has no lookahead or lookbehind; match that text too, as in 'a.*b|b.*a'")
	case bad.Code == syntax.ErrInvalidEscape && begins(`\k`, `\g`), begins("(?P="):
		return errBackreference
	case bad.Code == syntax.ErrMissingParen, bad.Code == syntax.ErrUnexpectedParen:
		return fmt.Errorf("%s; escape a bracket with a backslash, or use -F for plain text", bad.Code)
	case bad.Code == syntax.ErrInvalidUTF8:
		return errors.New(`the pattern is not UTF-8; '.' matches an invalid byte`)
	}
	return fmt.Errorf("%s: `%s`; escape it with a backslash, or use -F for plain text", bad.Code, bad.Expr)
}
