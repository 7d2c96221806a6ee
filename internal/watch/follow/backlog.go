package follow

import (
	"maps"
	"slices"
	"time"

	"evt/emit"
	"evt/internal/text/line"
	"evt/internal/text/scan"
	"evt/internal/watch/subject"
)

// backlogHistory is how much of the text after a done line is kept to explain a failure.
const backlogHistory = 256 << 10

// A Backlog looks past the done line in text that was written before the watch began.
// A server that said "listening" and then "FATAL" is not ready, so a failed line after
// the last done line beats DONE. Its user holds DONE back until that text is read.
type Backlog struct {
	// Labelled puts a stream's name before its lines.
	Labelled bool
	// afterDone has what came after the last done line of each stream that has one.
	afterDone map[string]*scan.Stream
	// rules are the feed's, without its done lines.
	rules *scan.Rules
}

// Take is shown text that the feed has just taken.
func (b *Backlog) Take(feed *subject.LockedFeed, name string, text line.Text) {
	rules := feed.Rules()
	// With ReadsOn the feed itself looks past a done line.
	if rules.ReadsOn || text.Unproven || feed.DoneLines(name) < max(rules.Confirm, 1) {
		return
	}
	last, hasDone := rules.LastDone(text.Block)
	if hasDone {
		// The done line itself stays, since it may be a failed line too.
		text.Block = text.Block[last.Start:]
	}
	if hasDone || b.afterDone[name] == nil {
		b.restart(feed, name)
	}
	b.afterDone[name].Take(text, time.Now())
}

func (b *Backlog) restart(feed *subject.LockedFeed, name string) {
	if b.afterDone == nil {
		b.afterDone = map[string]*scan.Stream{}
		onlyFailures := feed.Rules().Options
		onlyFailures.Done = scan.Test{}
		b.rules = scan.NewRules(onlyFailures)
	}
	options := scan.StreamOptions{History: true}
	if b.Labelled {
		options.Source = name
	}
	stream := scan.NewStream(b.rules, options)
	stream.LimitHistory(backlogHistory)
	stream.StartAt(feed.Offset(name))
	b.afterDone[name] = stream
}

// HasFailed reports a stream that has had a failed line since its last done line.
func (b *Backlog) HasFailed(name string) bool {
	stream := b.afterDone[name]
	return stream != nil && stream.Decision() == scan.Failed
}

// Failure returns the outcome that beats DONE, if there is one, once all the old text is read.
func (b *Backlog) Failure() *subject.Outcome {
	for _, name := range slices.Sorted(maps.Keys(b.afterDone)) {
		stream := b.afterDone[name]
		stream.JudgeUnfinished(time.Now())
		if !b.HasFailed(name) {
			continue
		}
		stream.Flush()
		outcome := subject.Says(emit.Failed, stream.Reason()+", after the last done line").Showing(stream.Explain().Lines)
		outcome.Deciding = stream.Deciding()
		return &outcome
	}
	return nil
}
