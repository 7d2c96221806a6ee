package watch

import (
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/line"
	"evt/internal/scan"
	"evt/internal/source"
)

// unfinishedBytes is how much of a line without an end can serve as evidence.
const unfinishedBytes = 2000

// A stream is standard input, a job's or probe's output, or one followed file.
type stream struct {
	*scan.Scanner
	name, label string
	// unfinished is often the prompt at which a job hangs.
	unfinished []byte
	grewAt     time.Time
	notedCut   bool
}

func (w *watch) stream(name string) *stream {
	if i := slices.IndexFunc(w.streams, func(s *stream) bool { return s.name == name }); i >= 0 {
		return w.streams[i]
	}
	s, take := &stream{name: name}, w.take
	if w.NameStreams {
		s.label = name
	}
	if w.Probe != nil {
		take = w.poll.answer.take
	}
	s.Scanner = scan.NewScanner(w.rules, s.label, w.NeedsHistory(), take)
	w.streams = append(w.streams, s)
	return s
}

func (w *watch) record(fact source.Fact) {
	switch f := fact.(type) {
	case source.Text:
		w.recordText(f)
	case source.Old:
		w.recordOld(f)
	case source.Began:
		w.memory.Follow, w.began = &f.Bookmark, true
	case source.Moved:
		w.moveTo(&f.At)
	case source.CaughtUp:
		w.caughtUp = true
	case source.Notice:
		w.note(f.Text, f.Urgent)
	case source.LogFailed:
		w.recordLogFailure(f.Reason)
	case source.ProbeStarted:
		w.startProbe()
	case source.ProbeError:
		w.poll.recordErrors(f.Block)
	case source.ProbeEnded:
		w.judgeProbe(f)
	default:
		w.judgeEnd(fact)
	}
}

func (w *watch) recordText(text source.Text) {
	s := w.stream(text.Stream)
	if w.decided != nil && w.decided != s {
		return
	}
	if w.world.Saw != nil {
		w.world.Saw(text.Block)
	}
	if text.Cut && !s.notedCut {
		s.notedCut = true
		w.note(fmt.Sprintf("a line longer than %d MiB was cut into pieces", line.MaxLength>>20), false)
	}
	if w.Probe != nil {
		w.poll.answer.read(w.rules, text.Block, s.Offset())
	} else {
		w.memory.ActiveAt = w.now
	}
	s.Scan(text.Block)
	s.keepUnfinished(text.Unfinished)
	s.grewAt = w.now
	w.moveTo(text.At)
	if w.pendingSince.IsZero() && w.Probe == nil && s.Holding() {
		w.pendingSince = w.now
	}
	if w.decided == nil && s.Decision() != scan.Undecided {
		w.decided, w.decidedAt = s, w.now
	}
}

func (s *stream) keepUnfinished(text []byte) {
	s.unfinished = append(s.unfinished[:0], text[:min(len(text), unfinishedBytes)]...)
}

func (w *watch) moveTo(at *source.Position) {
	if at == nil {
		return
	}
	// Storing changes the folder, which brings another look: only news may store.
	was := &w.memory.Follow.Positions[at.Index]
	w.unstored = w.unstored || !slices.Equal(was.Open, at.Open) || !slices.Equal(was.Past, at.Past)
	*was = *at
}

func (w *watch) recordOld(old source.Old) {
	s := w.stream(old.Stream)
	if old.Ambiguous {
		found := w.rules.FirstVerdict(old.Block)
		if found == nil && len(old.Unfinished) > 0 {
			found = w.rules.FirstVerdict(append(line.Clean(old.Unfinished), '\n'))
		}
		if found != nil {
			found.Source = s.label
			w.refuseOld("the line above was in "+old.Stream+" before the watch began", old.Written, *found)
			return
		}
	}
	s.Skip(old.Block)
	s.keepUnfinished(old.Unfinished)
}

func (w *watch) refuseOld(what string, written time.Time, evidence ...batch.Line) {
	w.conclude(emit.Unknown, what, evidence,
		"last written "+emit.Duration(w.now.Sub(written))+" ago", "--from start accepts it, --from end ignores it")
}

func (w *watch) recordLogFailure(reason string) {
	w.saver.log = ""
	if w.Job != nil {
		w.Job.LogError = reason
	} else {
		w.note("the log is incomplete: "+reason, false)
	}
}

// take adds a selected line, with its trace and context, to the next event.
func (w *watch) take(group []batch.Line) {
	deciding := slices.ContainsFunc(group, func(l batch.Line) bool { return l.Deciding })
	switch {
	case deciding && w.muted:
		w.saveUnshown()
		w.muted = false
	case !deciding && w.Dedupe && w.memory.Dedupe.Repeats(group, w.now):
		return
	}
	for _, l := range group {
		w.pending.Add(l)
	}
	w.matched = w.matched || !deciding
	if w.matchedAt = w.now; w.pendingSince.IsZero() {
		w.pendingSince = w.now
	}
}
