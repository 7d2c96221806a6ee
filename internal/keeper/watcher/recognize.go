package watcher

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"evt/internal/text/argv"
	"evt/internal/text/match"
)

func (t *Tracker) lookForSigns(block []byte, within int) {
	if t.signs == nil {
		t.signs = signsOf(t.unseen)
	}
	for _, span := range t.signs.Lines(block) {
		if span.Start >= within {
			break
		}
		text := block[span.Start:span.End]
		t.recognize(func(tool tool) bool { return matcher(tool.sign)(text) })
		for _, prefix := range echoPrefixes {
			if script, ok := strings.CutPrefix(string(text), prefix); ok {
				t.recognizeCommands(argv.AllInScript(script))
				t.sole = t.sole || IsCommand(t.script.take(prefix, script))
			}
		}
	}
}

func signsOf(tools []tool) *match.Matcher {
	var signs []string
	for _, prefix := range echoPrefixes {
		signs = append(signs, "^"+regexp.QuoteMeta(prefix))
	}
	for _, tool := range tools {
		signs = append(signs, tool.sign)
	}
	return match.New(match.MustParse(signs...)...)
}

func (t *Tracker) recognizeCommands(commands [][]string) {
	commands = commandsIn(commands)
	t.recognize(func(tool tool) bool { return slices.ContainsFunc(commands, tool.isRunBy) })
}

// recognize activates the tools that have just shown themselves.
func (t *Tracker) recognize(shown func(tool) bool) {
	t.unseen = slices.DeleteFunc(t.unseen, func(tool tool) bool {
		found := shown(tool)
		if found {
			t.activate(tool)
		}
		return found
	})
}

// A recognizer is a tool with its patterns compiled.
type recognizer struct {
	tool                                     tool
	begins, continues, passes, fails, errors func([]byte) bool
	// ends is the last line of a build, for a tool that has no begin line.
	ends func([]byte) bool
	// took may be nil. began is what its last line gave, until the build ends.
	took  *regexp.Regexp
	began time.Time
	// read is how much of the output it has seen.
	read int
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

func (t *Tracker) activate(tool tool) {
	r := &recognizer{
		tool:      tool,
		begins:    matcher(tool.begins),
		continues: matcher(tool.continues),
		passes:    matcher(tool.passes),
		fails:     matcher(tool.fails),
		errors:    matcher(tool.errors),
		ends:      matcher(""),
	}
	if tool.took != "" {
		r.took = regexp.MustCompile(tool.took)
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
}
