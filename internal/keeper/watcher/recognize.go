package watcher

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"time"

	"evt/internal/text/match"
)

func (t *Tracker) lookForSigns(block []byte, within int) {
	for _, span := range t.signs.Lines(block) {
		if span.Start >= within {
			break
		}
		text := block[span.Start:span.End]
		command := ""
		if bytes.HasPrefix(text, []byte("> ")) || bytes.HasPrefix(text, []byte("$ ")) {
			command = string(text[2:])
		}
		t.recognize(command, text)
	}
}

// recognize activates the tools that a command line starts, or that print such a line.
func (t *Tracker) recognize(command string, text []byte) {
	t.unseen = slices.DeleteFunc(t.unseen, func(tool tool) bool {
		started := tool.startedBy(command)
		found := started || text != nil && matcher(tool.sign)(text)
		if found {
			t.activate(tool).guessed = !started
		}
		return found
	})
}

func (t tool) startedBy(command string) bool {
	// Most commands name no tool, and need no pattern compiled. tsgo is tsc too.
	if !strings.Contains(command, strings.TrimSuffix(t.name, "c")) {
		return false
	}
	return matcher(commandStart + t.command)([]byte(command))
}

// A recognizer is a tool with its patterns compiled.
type recognizer struct {
	tool                                     tool
	begins, continues, passes, fails, errors func([]byte) bool
	// ends is the last line of a build, for a tool that has no begin line.
	ends func([]byte) bool
	// deafFor may be nil. deafFrom is what its last line gave, until the build ends.
	deafFor  *regexp.Regexp
	deafFrom time.Time
	// read is how much of the output it has seen.
	read    int
	guessed bool
}

func (r *recognizer) knows(text []byte) bool {
	return r.begins(text) || r.continues(text) || r.passes(text) || r.fails(text) || r.errors(text) || r.ends(text)
}

func matcher(pattern string) func([]byte) bool {
	if pattern == "" {
		return func([]byte) bool { return false }
	}
	return match.New(match.MustParse(pattern)...).Match
}

func (t *Tracker) activate(tool tool) *recognizer {
	r := &recognizer{
		tool:      tool,
		begins:    matcher(tool.begins),
		continues: matcher(tool.continues),
		passes:    matcher(tool.passes),
		fails:     matcher(tool.fails),
		errors:    matcher(tool.errors),
		ends:      matcher(""),
	}
	if tool.deafFor != "" {
		r.deafFor = regexp.MustCompile(tool.deafFor)
	}
	if tool.begins == "" {
		r.ends = matcher(strings.Trim(tool.passes+"|"+tool.fails, "|"))
	}
	if t.options.Begins != nil {
		r.begins = t.options.Begins
	}
	if t.options.Passes != nil {
		r.passes = t.options.Passes
	}
	if t.options.Fails != nil {
		r.fails = t.options.Fails
		r.errors = matcher("")
	}
	t.active = append(t.active, r)
	return r
}
