package subject

import (
	"fmt"
	"io"
	"time"

	"evt/internal/line"
	"evt/internal/scan"
)

// unfinishedBytes is how much of a line without an end is looked at.
const unfinishedBytes = 2000

// CutNote is what to say when Text is Cut.
var CutNote = fmt.Sprintf("a line longer than %d MiB was cut into pieces", line.MaxLength>>20)

// Text is new output. Its bytes are borrowed.
type Text struct {
	// Block has the whole lines, if any.
	Block []byte
	// Unfinished is the line that awaits its end, not cleaned.
	Unfinished []byte
	// Cut says that an overlong line was cut into pieces.
	Cut bool
}

// TextOf returns the Text for a block that splitter has just given.
func TextOf(splitter *line.Splitter, block []byte) Text {
	return Text{Block: block, Unfinished: splitter.Unfinished(), Cut: splitter.Cut()}
}

// Drain passes what input has to take, until take refuses or input fails or
// ends, which is io.EOF. An unfinished line stays in splitter.
func Drain(input io.Reader, splitter *line.Splitter, take func(Text) bool) error {
	for {
		n, err := input.Read(splitter.Space())
		if n > 0 && !take(TextOf(splitter, splitter.Take(n))) {
			return io.ErrClosedPipe
		}
		if err != nil {
			return err
		}
	}
}

// A stream is standard input, a job's output, or one followed file.
type stream struct {
	*scan.Scanner
	label string
	// unfinished is often the prompt at which a job hangs.
	unfinished        []byte
	grewAt, decidedAt time.Time
	// listed says that it is among the Feed's holding.
	listed, notedCut bool
}

func (s *stream) keepUnfinished(text []byte) {
	s.unfinished = append(s.unfinished[:0], text[:min(len(text), unfinishedBytes)]...)
}
