package field

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"evt/internal/text/line"
	"evt/internal/text/match"
)

const (
	// A field has stayed absent once a similar name has been there for so long.
	patience     = 3 * time.Second
	longPatience = 10 * time.Minute

	// Reading all the names in a line is slow, so in a flood only a sample of lines is read.
	sampleBytes          = 256 << 10
	sampleBytesPerSecond = 32 << 10
)

// An Audit keeps conditions from failing silently. It notices a value that cannot be
// compared, and a field that never comes. It reads no clock, and is for one goroutine.
type Audit struct {
	// absent has the fields that no line has given a value yet.
	absent []*absentField
	// doubts has a text for each field in doubted. Notes has given the first doubtsNoted of them.
	doubted     map[string]bool
	doubts      []string
	doubtsNoted int
	sample      *rate.Limiter
}

type absentField struct {
	key key
	// finder finds the lines that may have it.
	finder *match.Matcher
	// null says that it has come without a value.
	null bool
	// similar is the most alike of the names that have come instead.
	similar  string
	likeness likeness
	// noteAt is when to say so. It is zero if there is nothing to say.
	noteAt time.Time
	noted  bool
}

// NewAudit returns an Audit that has seen no line.
func NewAudit(conditions ...*Condition) *Audit {
	a := &Audit{doubted: map[string]bool{}, sample: rate.NewLimiter(sampleBytesPerSecond, sampleBytes)}
	for _, condition := range conditions {
		for _, c := range condition.comparisons() {
			i := slices.IndexFunc(a.absent, func(f *absentField) bool { return f.key.name == c.key.name })
			if i >= 0 {
				a.absent[i].key.spaced = a.absent[i].key.spaced || c.key.spaced
				continue
			}
			a.absent = append(a.absent, &absentField{key: c.key, finder: match.New(match.AnyCase(longestWord(c.key.name)))})
		}
	}
	return a
}

// Fits is Condition.Fits, and notes a value that kept the line from fitting because it cannot be compared.
func (a *Audit) Fits(c *Condition, text []byte) bool { return c.test(text, unclear, a.doubt) == yes }

func (a *Audit) doubt(c *comparison, v value) {
	if a.doubted[c.key.name] {
		return
	}
	a.doubted[c.key.name] = true
	_, isTime := nanoseconds(v.text)
	_, isNumber := measure(v.text)
	reason := "it is not a number"
	switch {
	case c.scale == numbers && isTime:
		reason = "it is a time, so give the condition a unit too, as in 500ms"
	case c.scale == times && isNumber:
		reason = "it has no unit, so give the condition none either"
	case c.scale == times:
		reason = "it is not a time"
	}
	a.doubts = append(a.doubts, fmt.Sprintf("%s %s %s cannot compare the value %.60q: %s", c.key.name, c.operator, c.text, v.text, reason))
}

// Observe looks in a block of lines for the fields that have not come yet. It passes over
// the lines that are ignored. For old text now is zero, and similar names there are no news.
func (a *Audit) Observe(block []byte, ignored func(text []byte) bool, now time.Time) {
	a.absent = slices.DeleteFunc(a.absent, func(f *absentField) bool { return f.comesIn(block, ignored) })
	if len(a.absent) == 0 || now.IsZero() {
		return
	}
	for _, text := range line.Forward(block) {
		if !a.sample.AllowN(now, min(len(text)+1, sampleBytes/2)) {
			return
		}
		if ignored(text) {
			continue
		}
		for _, name := range Read(text).names() {
			for _, f := range a.absent {
				f.compareName(name, now)
			}
		}
	}
}

func (f *absentField) comesIn(block []byte, ignored func(text []byte) bool) bool {
	for _, span := range f.finder.Lines(block) {
		text := block[span.Start:span.End]
		v, ok := Read(text).get(f.key)
		if !ok || ignored(text) {
			continue
		}
		// An empty string is a value to a word, as in gh's conclusion != "".
		if !f.key.spaced || !v.absent() {
			return true
		}
		f.null = true
	}
	return false
}

func (f *absentField) compareName(name string, now time.Time) {
	alike := likenessOf(f.key.name, name)
	if alike <= f.likeness {
		return
	}
	f.similar = name
	f.likeness = alike
	f.noteAt = now.Add(patience)
	if alike == partOfWanted {
		f.noteAt = now.Add(longPatience)
	}
}

func (f *absentField) awaitsNote() bool { return f.similar != "" && !f.noted && !f.null }

// Due returns when Notes will next have something to say, if no more lines come.
func (a *Audit) Due() (at time.Time, ok bool) {
	if len(a.doubts) > a.doubtsNoted {
		return time.Time{}, true
	}
	for _, f := range a.absent {
		if f.awaitsNote() && (!ok || f.noteAt.Before(at)) {
			at = f.noteAt
			ok = true
		}
	}
	return at, ok
}

// Notes returns what is new to say. Each is worth an event, since a condition may be of no use as it is.
func (a *Audit) Notes(now time.Time) []string {
	notes := slices.Clone(a.doubts[a.doubtsNoted:])
	a.doubtsNoted = len(a.doubts)
	for _, f := range a.absent {
		if f.awaitsNote() && !f.noteAt.After(now) {
			f.noted = true
			notes = append(notes, fmt.Sprintf("no line has had the field %s so far; did you mean %s?", f.key.name, f.similarText()))
		}
	}
	return notes
}

// Problems returns all that keeps the conditions from working, whether it was noted or not.
func (a *Audit) Problems() []string { return slices.Concat(a.doubts, a.Missing()) }

// Missing returns a verdict's details on the fields that never came.
func (a *Audit) Missing() []string {
	var details, plain []string
	for _, f := range a.absent {
		switch {
		case f.null:
			details = append(details, "the field "+f.key.name+" never had a value")
		case f.similar != "":
			details = append(details, "the field "+f.key.name+" never appeared, but "+f.similarText()+" did")
		default:
			plain = append(plain, f.key.name)
		}
	}
	switch {
	case len(plain) == 1:
		details = append(details, "the field "+plain[0]+" never appeared")
	case len(plain) > 1:
		details = append(details, "the fields "+strings.Join(plain, ", ")+" never appeared")
	}
	return details
}

// similarText keeps a name that a log supplies short, and on one line.
func (f *absentField) similarText() string {
	return fmt.Sprintf("%.80s", strings.Join(strings.Fields(f.similar), " "))
}
