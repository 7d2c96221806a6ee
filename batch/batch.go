// Package batch holds the lines of the next event in bounded memory, however
// many arrive, and chooses which of them the event shows. Every line is either
// still here whole or has gone to the save function.
package batch

import (
	"cmp"
	"slices"

	"evt/internal/text/kind"
)

const (
	// spillBytes is how much whole text waits in memory before it is saved.
	spillBytes = 256 << 10
	// fullBytes ends an event that no limit would cut.
	fullBytes = 1 << 20
	// maxSamples and maxSampleBytes bound the lines kept one per kind. Lines of
	// a new family may use twice that.
	maxSamples     = 2000
	maxSampleBytes = 2 << 20
)

// Limits bound one event; 0 is no limit.
type Limits struct {
	Lines int
	Bytes int
	// Width bounds one printed line.
	Width int
}

// sample is the line that stands for its kind.
type sample struct {
	line   Line
	family kind.Kind
	// count is of its kind, and familyCount is shared by the samples of its family.
	count       int
	familyCount *int
}

// A Batch is the pending lines of one event.
type Batch struct {
	limits Limits
	locate Locator
	save   func(text []byte)

	count int
	// unsaved is the whole text of the lines that save has not seen.
	unsaved []byte
	spilled bool

	// head is the first lines, a little more than the limits can show.
	head      []Line
	headBytes int
	last      Line
	deciding  []Line

	samples     map[kind.Kind]*sample
	sampleBytes int
	// messageKinds counts the samples that are no frames.
	messageKinds int
	families     map[kind.Kind]*int
	// outlines finds the sample of most lines without working out their kind.
	outlines map[uint64]*sample
}

// New returns an empty Batch.
func New(limits Limits, locate Locator, save func(text []byte)) *Batch {
	return &Batch{
		limits:   limits,
		locate:   locate,
		save:     save,
		samples:  map[kind.Kind]*sample{},
		families: map[kind.Kind]*int{},
		outlines: map[uint64]*sample{},
	}
}

// Reset empties the Batch. The lines that Choose returned are no longer valid.
func (b *Batch) Reset() {
	clear(b.head)
	old := *b
	*b = *New(b.limits, b.locate, b.save)
	// The room that a huge line took is not kept.
	if cap(old.unsaved) <= 2*fullBytes {
		b.head = old.head[:0]
		b.unsaved = old.unsaved[:0]
	}
}

// Len counts the lines added.
func (b *Batch) Len() int { return b.count }

// Full reports that no limit bounds the Batch, so its event must go out now.
func (b *Batch) Full() bool {
	const lineOverhead = 80
	return b.unlimited() && b.headBytes+b.count*lineOverhead >= fullBytes
}

func (b *Batch) unlimited() bool { return b.limits.Lines == 0 && b.limits.Bytes == 0 }

// Add takes a line whose Text is borrowed.
func (b *Batch) Add(line Line) {
	b.count++
	line.number = b.count
	// What is kept must leave the last cut, which knows the format, room to move.
	room := 3 * cmp.Or(b.limits.Width, b.limits.Bytes)
	tooWide := exceeds(len(line.Text), room)
	line.Text = b.keepWhole(&line, tooWide)
	if tooWide {
		line.clip(b.locate, room)
	}
	if b.unlimited() {
		b.head = append(b.head, line)
		b.headBytes += len(line.Text)
		return
	}
	if !exceeds(len(b.head), b.limits.Lines) && !exceeds(b.headBytes, b.limits.Bytes) {
		b.head = append(b.head, withOwnText(line))
		b.headBytes += len(line.Text)
	}
	if line.Deciding {
		b.deciding = []Line{withOwnText(line)}
	}
	if b.mayShow(line.Detail) {
		b.countKind(&line)
	}
	line.Text = append(b.last.Text[:0], line.Text...)
	b.last = line
}

// mayShow is false for context, and for frames once there are more kinds of message than an event has lines.
func (b *Batch) mayShow(detail int) bool {
	return detail == 0 || detail < Context && !exceeds(b.messageKinds, b.limits.Lines)
}

// keepWhole queues a line for saving and returns its text, which in an
// unlimited Batch stays valid unless it is tooWide to be kept as it is.
func (b *Batch) keepWhole(line *Line, tooWide bool) []byte {
	if line.Source != "" {
		b.unsaved = append(append(b.unsaved, line.Source...), ": "...)
	}
	text := line.Text
	if len(b.unsaved)+len(text) > spillBytes && (!b.unlimited() || tooWide && len(text) > spillBytes) {
		b.Save()
		b.save(text)
	} else {
		b.unsaved = append(b.unsaved, text...)
		text = b.unsaved[len(b.unsaved)-len(text):]
	}
	b.unsaved = append(b.unsaved, '\n')
	return text
}

// Save hands every line that is not yet saved to the save function.
func (b *Batch) Save() {
	b.spilled = true
	if len(b.unsaved) > 0 {
		b.save(b.unsaved)
	}
	b.unsaved = b.unsaved[:0]
	if b.unlimited() {
		// The head still points into it.
		b.unsaved = nil
	}
}

// Spilled reports that saving has begun, so it has to be finished with Save.
func (b *Batch) Spilled() bool { return b.spilled }

// hasRoom reports that the samples are within allowance times their bounds.
func (b *Batch) hasRoom(allowance int) bool {
	return len(b.samples) < allowance*maxSamples && b.sampleBytes < allowance*maxSampleBytes
}

// countKind counts a line with the sample of its kind, which it becomes if there is none.
func (b *Batch) countKind(line *Line) {
	// Frames that look alike are still different frames, unless at the same depth.
	outline := kind.Outline(line.Text) + uint64(line.Detail)
	s := b.outlines[outline]
	if s == nil && !b.hasRoom(1) {
		// Among so many kinds, only a new family is news.
		if familyCount := b.families[kind.Family(line.Text)]; familyCount != nil {
			*familyCount++
			return
		}
		if !b.hasRoom(2) {
			return
		}
	}
	if s == nil {
		s = b.sampleOf(line)
		if len(b.outlines) < 4*maxSamples {
			b.outlines[outline] = s
		}
	}
	s.count++
	*s.familyCount++
}

func (b *Batch) sampleOf(line *Line) *sample {
	key, family := kind.Of(line.Text)
	key = key.Then(kind.Kind(line.Detail))
	if s := b.samples[key]; s != nil {
		return s
	}
	if b.families[family] == nil {
		b.families[family] = new(int)
	}
	s := &sample{line: withOwnText(*line), family: family, familyCount: b.families[family]}
	b.samples[key] = s
	b.sampleBytes += len(line.Text)
	if line.Detail == 0 {
		b.messageKinds++
	}
	return s
}

func withOwnText(line Line) Line {
	line.Text = slices.Clone(line.Text)
	return line
}

func exceeds(amount, limit int) bool { return limit > 0 && amount > limit }
