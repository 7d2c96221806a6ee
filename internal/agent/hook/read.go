package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"

	"evt/internal/agent/inner"
	"evt/internal/record"
)

// A printout is a verdict that a command has printed, in a host where that does not mean that the model has it:
// the call may have been left open, or made by a script that drops its result. The host's transcript tells.
type printout struct {
	// Number is the verdict's, and Text the start of its line.
	Number int
	Text   string
	// Offset is where the Transcript ended at the time.
	Transcript string
	Offset     int64
}

func (h *hook) printoutPath(j *record.Job) string { return h.path(j.ID + ".printout") }

// notePrintouts is called at the end of a command.
func (h *hook) notePrintouts() (err error) {
	var output string
	if h.host.Hook.ResultMark == "" || json.Unmarshal(h.input.ToolResponse, &output) != nil {
		return nil
	}
	calls := h.Grammar.Calls(h.input.command())
	if len(calls) == 0 {
		return nil
	}
	printed := printout{Text: verdictIn(output), Transcript: h.input.Transcript}
	if printed.Text == "" {
		return nil
	}
	info, statErr := os.Stat(printed.Transcript)
	// A record that cannot be read is shown at the end of the turn.
	jobs, _ := h.conversation.Jobs()
	for _, j := range jobs {
		position, _ := j.Position()
		isWatched := slices.ContainsFunc(calls, func(call inner.Call) bool { return watches(call, output, j.Name, j.ID) })
		switch {
		case !isWatched || position.Delivered >= position.Verdict:
		case statErr != nil:
			// With no transcript, the end of the command is the best sign that there is.
			err = errors.Join(err, markDelivered(j, position.Verdict))
		default:
			printed.Number = position.Verdict
			printed.Offset = info.Size()
			// It holds nothing that cannot be marshalled.
			text, _ := json.Marshal(printed)
			err = errors.Join(err, os.WriteFile(h.printoutPath(j), text, 0o600))
		}
	}
	return err
}

// verdictIn returns the start of a verdict that says how a job went, up to anything that JSON would escape.
func verdictIn(output string) string {
	const pattern = `(?m)^((?:DONE|FAILED|UNKNOWN|STALLED|ENDED): [\w :.,()-]*)|"type":"(done|failed|unknown|stalled|ended)"`
	found := regexp.MustCompile(pattern).FindStringSubmatch(output)
	if found == nil {
		return ""
	}
	return found[1] + found[2]
}

// watches reports that a call with this output gives that job's verdict.
func watches(call inner.Call, output, name, id string) bool {
	if call.Command == "logs" || call.Command == "why" {
		return false
	}
	if takesAll := len(call.Names)+len(call.Runs) == 0; takesAll {
		return regexp.MustCompile(`(^|[^\w.-])` + regexp.QuoteMeta(name) + `($|[^\w.-])`).MatchString(output)
	}
	return slices.Contains(call.Names, name) || slices.Contains(call.Names, id)
}

// confirmRead marks a job's printout as delivered once the transcript has it. After an error the model is only told twice.
func (h *hook) confirmRead(j *record.Job) {
	var printed printout
	text, err := os.ReadFile(h.printoutPath(j))
	if err != nil || json.Unmarshal(text, &printed) != nil {
		return
	}
	position, _ := j.Position()
	if position.Delivered >= printed.Number || printed.isIn(h.host.Hook.ResultMark) {
		_ = markDelivered(j, printed.Number)
		_ = os.Remove(h.printoutPath(j))
	}
}

// isIn reports a later line of the transcript that has both the text and the mark.
func (p printout) isIn(mark string) bool {
	file, err := os.Open(p.Transcript)
	if err != nil {
		return false
	}
	defer file.Close()
	const mostBytes = 16 << 20
	later, _ := io.ReadAll(io.NewSectionReader(file, p.Offset, mostBytes))
	for line := range bytes.Lines(later) {
		if bytes.Contains(line, []byte(mark)) && bytes.Contains(line, []byte(p.Text)) {
			return true
		}
	}
	return false
}

// markDelivered notes that the model has a job's verdicts up to that number.
func markDelivered(j *record.Job, number int) error {
	position, err := j.Position()
	if err != nil {
		return err
	}
	position.Delivered = number
	return j.Advance(position)
}
