package judge

import (
	"bytes"
	"slices"

	"evt/batch"
	"evt/internal/text/line"
	"evt/internal/text/progress"
	"evt/internal/text/secret"
)

// recent is the end of the output, from which a status gets its progress and last line.
type recent struct {
	// lines are clean, though the first may be cut. unfinished is not clean.
	lines, unfinished []byte
	// grew says that the status is behind.
	grew     bool
	progress progress.Tracker
}

func (r *recent) add(text line.Text) {
	r.lines = append(r.lines, lastBytes(text.Block)...)
	if len(r.lines) > 2*progress.TailSize {
		r.lines = append(r.lines[:0], lastBytes(r.lines)...)
	}
	r.unfinished = append(r.unfinished[:0], lastBytes(text.Unfinished)...)
	r.grew = true
}

func lastBytes(text []byte) []byte { return text[max(0, len(text)-progress.TailSize):] }

// summarizeOutput runs only when the status is saved, so it costs a busy job nothing.
func (j *Judge) summarizeOutput() {
	r := &j.recent
	if !r.grew {
		return
	}
	r.grew = false
	tail := slices.Concat(r.lines, line.Clean(r.unfinished), []byte{'\n'})
	for _, text := range line.Backward(tail) {
		if !line.Blank(text) {
			masked := secret.MaskOutput(string(line.ValidUTF8(bytes.TrimSpace(progress.Brief(text)))))
			j.verdicts.LastLine = string(batch.Clip([]byte(masked), 0, 0, lineWidth))
			break
		}
	}
	if !j.Ended() {
		j.verdicts.Progress = r.progress.Observe(tail, j.silence.outputAt)
	}
}
