// Package watcher follows the builds of a tool that builds again after each edit,
// such as tsc --watch. It is pure: lines and the time go in, and builds come out.
package watcher

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
	"time"

	"evt/internal/text/argv"
	"evt/internal/text/line"
	"evt/internal/text/match"
)

const (
	// signsWithin is how far into a job's output a watcher may announce itself.
	signsWithin = 256 << 10
	// keptText bounds the text that is kept of the latest builds.
	keptText = 256 << 10
	// maxSeries bounds the builds that are followed side by side.
	maxSeries = 64
)

// Options describe a job. A function that is not nil replaces the table's patterns.
type Options struct {
	Command []string
	// Tools names those that the job is known to run.
	Tools   []string
	Started time.Time

	Begins, Passes, Fails, Exclude func(line []byte) bool
}

// A Tracker follows one job.
type Tracker struct {
	options Options
	// unseen has the tools that the job has given no sign of, and signs finds such signs. It is made at the first output.
	unseen []tool
	signs  *match.Matcher
	active []*recognizer
	series []*series
	// sole says that the package manager has shown its script to be one watcher.
	script scriptFinder
	sole   bool

	// text is the end of the output, and dropped counts the bytes before it.
	text    []byte
	dropped int
	// rebuiltAt is where the last rebuild within a Feed began, or -1.
	rebuiltAt int
}

// A series is the builds of one tool under one label.
type series struct {
	Build
	recognizer *recognizer
	// from and to bound the build's text. Until it has an end, to is 0.
	from, to int
	// firstError is the first line of errors in the build that is being printed.
	firstError string
}

// New returns a Tracker for a job that may or may not be a watcher.
func New(options Options) *Tracker {
	t := &Tracker{options: options}
	if options.Begins != nil {
		t.activate(tool{})
		return t
	}
	t.unseen = slices.Clone(tools)
	t.script = newScriptFinder(argv.Whole(options.Command))
	t.recognize(func(tool tool) bool { return slices.Contains(options.Tools, tool.name) })
	t.recognizeCommands(argv.All(options.Command))
	return t
}

// ScriptIsWatcher reports that the job is a package manager whose script is one known watcher and nothing else.
func (t *Tracker) ScriptIsWatcher() bool { return t.sole }

// wants reports whether Feed has any use for more output.
func (t *Tracker) wants() bool { return len(t.active) > 0 || t.size() < signsWithin }

func (t *Tracker) size() int { return t.dropped + len(t.text) }

// Feed takes a block of clean lines. If a build in it replaces one that had a
// result, it returns where in the block the last such build begins.
func (t *Tracker) Feed(block []byte, now time.Time) (rebuildAt int, rebuilds bool) {
	if !t.wants() || len(block) == 0 {
		return 0, false
	}
	start := t.size()
	t.rebuiltAt = -1
	t.text = append(t.text, block...)
	if start < signsWithin {
		t.lookForSigns(block, signsWithin-start)
	}
	for _, r := range t.active {
		// A tool that was recognized just now starts from the job's first line.
		for offset, text := range line.Forward(t.text[r.read-t.dropped:]) {
			t.take(r, text, r.read+offset, now)
		}
		r.read = t.size()
	}
	t.trim()
	return max(0, t.rebuiltAt-start), t.rebuiltAt >= 0
}

func (t *Tracker) trim() {
	if !t.wants() {
		t.dropped = t.size()
		t.text = nil
	}
	if len(t.text) > 2*keptText {
		cut := len(t.text) - keptText
		cut += bytes.IndexByte(t.text[cut:], '\n') + 1
		t.dropped += cut
		t.text = slices.Clone(t.text[cut:])
	}
}

// firstBuild is the one that begins with the job.
func (t *Tracker) firstBuild(r *recognizer) Build {
	return Build{
		Tool:        r.tool.name,
		Number:      1,
		Result:      Building,
		Began:       t.options.Started,
		Unannounced: r.tool.name != "" && r.tool.begins == "",
		Serves:      r.tool.serves,
	}
}

var label = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(labelPattern) })

func (t *Tracker) seriesOf(r *recognizer, text []byte) *series {
	name := string(label().Find(text))
	// In "[nodemon] starting", what looks like a label is part of the tool's own line.
	// Nor is "a.ts error: " one, before a line that the user's own pattern matches.
	ownPatterns := t.options.Begins != nil || t.options.Passes != nil || t.options.Fails != nil
	if ownPatterns || name != "" && !r.knows(text[len(name):]) {
		name = ""
	}
	for _, s := range t.series {
		if s.recognizer == r && (s.Label == name || len(t.series) >= maxSeries) {
			return s
		}
	}
	s := &series{Build: t.firstBuild(r), recognizer: r}
	s.Label = name
	t.series = append(t.series, s)
	return s
}

func (t *Tracker) take(r *recognizer, text []byte, offset int, now time.Time) {
	if r.took != nil {
		if found := r.took.FindSubmatch(text); found != nil {
			took, _ := time.ParseDuration(string(found[1]) + string(found[2]))
			r.began = now.Add(-took)
		}
	}
	if !r.knows(text) || t.options.Exclude != nil && t.options.Exclude(text) {
		return
	}
	s := t.seriesOf(r, text)
	switch {
	case r.begins(text):
		t.begin(s, offset, now)
	case s.to > 0:
		// With no begin line, a build is whatever follows the last one's end.
		t.begin(s, s.to, now)
	}
	reason := string(bytes.TrimSpace(bytes.TrimPrefix(text, []byte(s.Label))))
	switch {
	case r.fails(text):
		s.decide(Failed, reason, now)
	case r.errors(text) && s.firstError == "":
		s.firstError = reason
	case r.passes(text) && s.firstError != "":
		s.decide(Failed, s.firstError, now)
	case r.passes(text):
		s.decide(Passed, reason, now)
	}
	if r.ends(text) {
		s.to = offset + len(text) + 1
		if !r.began.IsZero() {
			s.Began = r.began
		}
		r.began = time.Time{}
	}
}

func (t *Tracker) begin(s *series, offset int, now time.Time) {
	if s.Result != Building {
		s.Number++
		t.rebuiltAt = max(t.rebuiltAt, offset)
	}
	s.Result = Building
	s.Line = ""
	s.firstError = ""
	s.Began = now
	s.Ended = time.Time{}
	s.from = offset
	s.to = 0
}

// decide gives the build a result. Its first failure stands.
func (s *series) decide(result Result, reason string, now time.Time) {
	if s.Result == Failed || s.Result == result {
		return
	}
	s.Result = result
	s.Line = reason[:min(len(reason), 500)]
	s.Ended = now
}

// Builds returns the latest build of each tool, or nothing if the job has shown none.
func (t *Tracker) Builds() (builds []Build) {
	for _, r := range t.active {
		count := len(builds)
		for _, s := range t.series {
			if s.recognizer == r {
				builds = append(builds, s.Build)
			}
		}
		if len(builds) == count {
			builds = append(builds, t.firstBuild(r))
		}
	}
	return builds
}

// Text returns the lines of one of the latest builds, as far as they are kept.
func (t *Tracker) Text(build Build) []byte {
	from, to := 0, t.size()
	for _, s := range t.series {
		if s.Tool == build.Tool && s.Label == build.Label {
			from = s.from
			if s.to > 0 {
				to = s.to
			}
		}
	}
	var text []byte
	for _, own := range line.Forward(t.text[max(0, from-t.dropped):max(0, to-t.dropped)]) {
		if bytes.HasPrefix(own, []byte(build.Label)) {
			text = append(append(text, own...), '\n')
		}
	}
	return text
}
