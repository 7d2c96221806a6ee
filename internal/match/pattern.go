package match

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
)

// Options are grep's flags for how patterns are read.
type Options struct {
	IgnoreCase bool
	Fixed      bool
	Word       bool
}

// A Pattern is one checked RE2 expression with its options applied.
type Pattern struct {
	tree *syntax.Regexp
	// source is empty if the tree was made, not parsed.
	source string
}

func (p Pattern) compile() *regexp.Regexp {
	if p.source == "" {
		return regexp.MustCompile(p.tree.String())
	}
	return regexp.MustCompile(p.source)
}

// notWord is what may stand beside a match under -w. Unlike \b it knows
// Unicode, and suits a pattern that starts with punctuation.
const notWord = `[^\pL\pN_]`

// Parse checks a pattern. Its error names the fix.
func Parse(text string, options Options) (Pattern, error) {
	if strings.ContainsAny(text, "\r\n") {
		return Pattern{}, errors.New("a pattern sees one line at a time; repeat the flag for each line")
	}
	if options.Fixed {
		text = regexp.QuoteMeta(text)
	}
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return Pattern{}, explain(err)
	}
	if !options.Word && !options.IgnoreCase {
		return Pattern{tree, text}, nil
	}
	if options.IgnoreCase {
		text = "(?i)" + text
	}
	if options.Word {
		text = "(?:^|" + notWord + ")(?:" + text + ")(?:$|" + notWord + ")"
	}
	return Parse(text, Options{})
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

// MustParse is Parse for patterns in evt's own tables.
func MustParse(texts ...string) []Pattern {
	patterns := make([]Pattern, len(texts))
	for i, text := range texts {
		var err error
		if patterns[i], err = Parse(text, Options{}); err != nil {
			panic(err)
		}
	}
	return patterns
}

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
	case bad.Code == syntax.ErrInvalidEscape && strings.ContainsAny(bad.Expr[1:2], "123456789kg"), begins("(?P="):
		return errors.New("RE2 has no backreferences; write the repeated part out again")
	case bad.Code == syntax.ErrInvalidUTF8:
		return errors.New(`the pattern is not UTF-8; '.' matches an invalid byte`)
	}
	return fmt.Errorf("%s: `%s`; escape it with a backslash, or use -F for plain text", bad.Code, bad.Expr)
}
