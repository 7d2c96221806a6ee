package match

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The classes that grep has in a UTF-8 locale, where RE2 knows only ASCII.
const (
	wordClass  = `\pL\pN_`
	blankClass = `\t \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{205f}\x{3000}`
	spaceClass = blankClass + `\n-\r\x{2028}\x{2029}`
	punctClass = `\pP\pS\pM\p{No}\x{a0}`
)

var namedClasses = map[string]string{
	"alpha": `\pL`, "alnum": `\pL\p{Nd}`, "upper": `\p{Lu}`, "lower": `\p{Ll}`, "space": spaceClass, "blank": blankClass,
	"punct": punctClass, "graph": `\pL\pN` + punctClass, "print": `\pL\pN\p{Zs}` + punctClass,
}

// The edges of a word travel through the parser as the edges of a line, which a
// pattern that sees one line has no other use for.
const wordStart, wordEnd = `(?m:^)`, `(?m:$)`

var escapes = map[byte]string{
	'<': wordStart, '>': wordEnd,
	'w': `(?-i:[` + wordClass + `])`, 'W': `(?-i:[^` + wordClass + `])`, 's': `[` + spaceClass + `]`, 'S': `[^` + spaceClass + `]`,
}

// fromGrep spells in RE2's syntax what grep -E means by a pattern, where the
// two would differ. What only RE2 gives a meaning, such as \d, is left alone.
func fromGrep(text string, ignoreCase bool) (string, error) {
	var out strings.Builder
	for text != "" {
		size, spelling, err := nextToken(text, ignoreCase)
		if err != nil {
			return "", err
		}
		if anchor := text[:size]; isAnchor(anchor) && strings.ContainsAny(text[size:min(size+1, len(text))], "*+?{") {
			return "", fmt.Errorf("`%s` cannot be repeated; put a backslash before the `%c` after it", anchor, text[size])
		}
		out.WriteString(spelling)
		text = text[size:]
	}
	return out.String(), nil
}

func isAnchor(token string) bool {
	return token == "^" || token == "$" || len(token) == 2 && token[0] == '\\' && strings.ContainsAny(token[1:], "<>bB")
}

func nextToken(text string, ignoreCase bool) (size int, spelling string, err error) {
	switch {
	case text[0] == '^':
		return 1, `\A`, nil
	case text[0] == '$':
		return 1, `\z`, nil
	case text[0] == '[':
		return bracket(text, ignoreCase)
	case text[0] == '{':
		size, spelling = interval(text)
		return size, spelling, nil
	case text[0] != '\\' || len(text) == 1:
		return 1, text[:1], nil
	case text[1] == '`' || text[1] == '\'':
		return 0, "", fmt.Errorf("to grep, %s is the edge of the line; write ^ or $ for that, or leave out the backslash", text[:2])
	case '1' <= text[1] && text[1] <= '9':
		return 0, "", errBackreference
	case escapes[text[1]] != "":
		return 2, escapes[text[1]], nil
	}
	size = escapeSize(text)
	return size, text[:size], nil
}

// escapeSize measures \Q…\E, \p{…}, \x{…}, or a backslash and one byte.
func escapeSize(text string) int {
	end := ""
	if strings.HasPrefix(text, `\Q`) {
		end = `\E`
	} else if len(text) > 2 && text[2] == '{' && strings.ContainsAny(text[1:2], "pPx") {
		end = "}"
	}
	if i := strings.Index(text[2:], end); i >= 0 {
		return 2 + i + len(end)
	}
	return len(text)
}

// interval reads {,3} and {03}, which RE2 would take for plain text.
func interval(text string) (size int, spelling string) {
	inside, _, closed := strings.Cut(text[1:], "}")
	least, most, ranged := strings.Cut(inside, ",")
	if !closed || inside == "" || strings.Trim(least+most, "0123456789") != "" {
		return 1, "{"
	}
	plain := func(digits string) string { n, _ := strconv.Atoi(digits); return strconv.Itoa(min(n, 99999)) }
	if spelling = plain(least); ranged {
		spelling += ","
	}
	if most != "" {
		spelling += plain(most)
	}
	return len(inside) + 2, "{" + spelling + "}"
}

func bracket(text string, ignoreCase bool) (size int, spelling string, err error) {
	size = len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text[1:], "^"), "]"))
	for spelling = text[:size]; size < len(text) && text[size] != ']'; {
		rest := text[size:]
		member, meaning := rest[:1], ""
		switch name, _, closed := strings.Cut(rest, ":]"); {
		case strings.HasPrefix(rest, "[:") && closed && len(name) >= 2:
			member, meaning = name+":]", namedClasses[name[2:]]
			if ignoreCase && (name == "[:upper" || name == "[:lower") {
				meaning = namedClasses["alpha"]
			}
		case strings.HasPrefix(rest, "[=") && strings.Contains(rest, "=]"), strings.HasPrefix(rest, "[.") && strings.Contains(rest, ".]"):
			return 0, "", errors.New("there are no equivalence classes or collating symbols; list the characters themselves")
		case len(rest) > 1 && rest[0] == '\\':
			member = rest[:escapeSize(rest)]
			meaning = map[string]string{`\w`: wordClass, `\s`: spaceClass}[member]
		}
		if meaning == "" {
			meaning = member
		}
		size, spelling = size+len(member), spelling+meaning
	}
	if size == len(text) {
		return size, text, nil
	}
	if inside := text[1:size]; len(inside) > 2 && inside[0] == ':' && inside[len(inside)-1] == ':' {
		return 0, "", fmt.Errorf("a class needs two pairs of brackets: write [[%s]]", inside)
	}
	return size + 1, spelling + "]", nil
}
