// Package remote runs jobs and probes on another machine, which needs only a
// POSIX shell and the usual tools.
//
// A Link starts sh there. A session sends it the functions of far.sh, and then
// one request at a time. The far side never speaks unasked, so nothing of it
// outlives the link, and every decision is made here.
package remote

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"evt/internal/text/spell"
)

// A Link is a way to another machine.
type Link struct {
	// Name is what the user gave to --on.
	Name string
	// Argv runs further arguments there, with standard input connected.
	Argv []string
	// Dir is the local folder in which Argv is run, or "" for the current one.
	Dir string
	// host is set for a link that was given as an ssh host.
	host string
	// files and environment are set for a link that stays here, whose shell would not pass them on.
	files       map[int]*os.File
	environment Environment
}

// IsHost reports a link that was given as an ssh host, and not as a command.
func (l Link) IsHost() bool { return l.host != "" }

// ParseLink reads the value of --on. One word is an ssh host, and more are a command.
func ParseLink(text string) (Link, error) {
	words, err := splitWords(text)
	switch {
	case err != nil:
		return Link{}, fmt.Errorf("--on %s: %w", text, err)
	case len(words) == 0 || words[0] == "":
		return Link{}, errors.New("--on is empty; give an ssh host, or a command such as 'docker exec -i box'")
	case strings.HasPrefix(words[0], "-"):
		return Link{}, fmt.Errorf("--on %s: a host or a command cannot start with -", text)
	case len(words) > 1:
		link := Link{Name: text, Argv: words}
		if link.isSSH() {
			link.Argv = asGuest(words)
		}
		return link, nil
	case strings.ContainsFunc(words[0], notInHost):
		// ssh can put a host into the shell command of a ProxyCommand.
		return Link{}, fmt.Errorf("--on %s: that is not a host's name; give HOST or USER@HOST, or a command of several words", text)
	}
	return Link{Name: text, Argv: asGuest(slices.Concat([]string{"ssh"}, hostOptions, words)), host: words[0]}, nil
}

func notInHost(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@._-+:/[]%", r)
}

// splitWords splits text at spaces, with a shell's quotes and backslashes. It expands nothing.
func splitWords(text string) ([]string, error) {
	var words []string
	var word strings.Builder
	var openQuote rune
	var inWord, escaped bool
	for _, r := range text {
		switch {
		case escaped:
			if openQuote == '"' && !strings.ContainsRune("\"\\$`", r) {
				word.WriteByte('\\')
			}
			word.WriteRune(r)
			escaped = false
		case r == '\\' && openQuote != '\'':
			escaped = true
			inWord = true
		case openQuote != 0 && r == openQuote:
			openQuote = 0
		case openQuote != 0:
			word.WriteRune(r)
		case r == '\'' || r == '"':
			openQuote = r
			inWord = true
		case strings.ContainsRune("|;&<>`", r):
			return nil, fmt.Errorf("evt runs no shell for the link, so it cannot hold %c; put that in a script", r)
		case !unicode.IsSpace(r):
			word.WriteRune(r)
			inWord = true
		case inWord:
			words = append(words, word.String())
			word.Reset()
			inWord = false
		}
	}
	if openQuote != 0 || escaped {
		return nil, errors.New("a quote is not closed, or a backslash ends it")
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}

// quote returns shell code for words, in which each stays one word of text.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = spell.ShellWord(word)
	}
	return strings.Join(quoted, " ")
}
