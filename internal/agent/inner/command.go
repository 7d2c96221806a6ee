package inner

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"evt/internal/text/spell"
)

// A Command is a simple command, with any variables in front.
type Command struct {
	words     []word
	redirects []string
}

// newCommand reports false if it has left out a here-document.
func newCommand(call *syntax.CallExpr, redirects []*syntax.Redirect) (command Command, isWhole bool) {
	for _, assignment := range call.Assigns {
		text := printed(assignment)
		command.words = append(command.words, word{text: text, shell: text})
	}
	for _, arg := range call.Args {
		command.words = append(command.words, newWord(arg))
	}
	isWhole = true
	for _, redirect := range redirects {
		if redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc {
			isWhole = false
			continue
		}
		text := redirect.Op.String() + " " + printed(redirect.Word)
		if redirect.Op == syntax.DplOut || redirect.Op == syntax.DplIn {
			text = redirect.Op.String() + printed(redirect.Word)
		}
		if redirect.N != nil {
			text = redirect.N.Value + text
		}
		command.redirects = append(command.redirects, text)
	}
	return command, isWhole
}

// Args returns the words as the program would get them. What only a running shell could know is left as it was written.
func (c Command) Args() (args []string) {
	for _, w := range c.words {
		args = append(args, w.text)
	}
	return args
}

// String returns the command as shell.
func (c Command) String() string { return c.behind("") }

// behind puts a wrapper, if there is one, between the variables and the program.
func (c Command) behind(wrapper string) string {
	var parts []string
	rest := c.words
	for ; len(rest) > 0; rest = rest[1:] {
		name, value, found := rest[0].cut()
		if !found || !syntax.ValidName(name) {
			break
		}
		parts = append(parts, name+"="+value.shell)
	}
	for i, w := range rest {
		switch {
		case i > 0:
			parts = append(parts, w.shell)
		case wrapper != "":
			parts = append(parts, wrapper, w.shell)
		case syntax.IsKeyword(w.shell) || !w.known && !strings.ContainsAny(w.shell[:1], `'"$~/`):
			// The quotes keep a word such as if or { from being syntax.
			parts = append(parts, "''"+w.shell)
		default:
			parts = append(parts, w.shell)
		}
	}
	return strings.Join(slices.Concat(parts, c.redirects), " ")
}

// Expose returns a line that does the same as the given one, and has the commands where a host's rules see them.
// They never run, and leave $? at 0.
func Expose(commands []Command, line string) string {
	var exposed strings.Builder
	for _, command := range commands {
		// Rules look past timeout, and behind it the program is no alias, whose second command would run.
		exposed.WriteString("true || " + command.behind("timeout 1") + "; ")
	}
	return exposed.String() + line
}

// ExposeBare is Expose for a host that matches its rules against the text as it stands, and has none for true.
func ExposeBare(commands []Command, line string) string {
	var exposed strings.Builder
	for _, command := range commands {
		exposed.WriteString("case run in never) " + command.String() + ";; esac; ")
	}
	return exposed.String() + line
}

// A word is an argument.
type word struct {
	// text is its value, which is only approximate unless it is known.
	text  string
	known bool
	// shell is a way to write it.
	shell string
}

func literal(text string) word { return word{text: text, known: true, shell: spell.ShellWord(text)} }

func newWord(w *syntax.Word) word {
	text, known := valueOf(w.Parts, false)
	// !(x) is a syntax error ahead of the line's own shopt -s extglob.
	isExtended := slices.ContainsFunc(w.Parts, func(part syntax.WordPart) bool {
		_, ok := part.(*syntax.ExtGlob)
		return ok
	})
	if known || isExtended {
		return literal(text)
	}
	return word{text: text, shell: printed(w)}
}

// cut parts NAME=VALUE.
func (w word) cut() (name string, value word, found bool) {
	name, text, found := strings.Cut(w.text, "=")
	if w.known {
		return name, literal(text), found
	}
	shell, isBare := strings.CutPrefix(w.shell, name+"=")
	if quoted, isQuoted := strings.CutPrefix(w.shell, `"`+name+"="); isQuoted {
		return name, word{text: text, shell: `"` + quoted}, found
	}
	if shell == "" {
		shell = "''"
	}
	return name, word{text: text, shell: shell}, found && isBare
}

// valueOf takes off a word's quotes. It is not known if the shell would expand a part.
func valueOf(parts []syntax.WordPart, inQuotes bool) (value string, known bool) {
	var all strings.Builder
	known = true
	for _, part := range parts {
		var text string
		var isFixed bool
		switch part := part.(type) {
		case *syntax.Lit:
			text = unescape(part.Value, inQuotes)
			isFixed = inQuotes || !strings.ContainsAny(part.Value, "*?[{~")
		case *syntax.SglQuoted:
			text = part.Value
			isFixed = !part.Dollar || !strings.Contains(text, `\`)
		case *syntax.DblQuoted:
			text, isFixed = valueOf(part.Parts, true)
		default:
			text = printed(part)
		}
		all.WriteString(text)
		known = known && isFixed
	}
	return all.String(), known
}

func unescape(text string, inQuotes bool) string {
	var plain strings.Builder
	for i := 0; i < len(text); i++ {
		isEscape := text[i] == '\\' && i+1 < len(text)
		if isEscape && (!inQuotes || strings.IndexByte("\"\\$`", text[i+1]) >= 0) {
			i++
		}
		plain.WriteByte(text[i])
	}
	return plain.String()
}

func printed(node syntax.Node) string {
	var text strings.Builder
	// A Builder takes any text.
	_ = syntax.NewPrinter().Print(&text, node)
	return text.String()
}
