package hook

import (
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"evt/emit"
	"evt/internal/agent/host"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/spell"
)

const (
	// maxListed is how many jobs are listed at a start.
	maxListed = 8
	// noticeBytes is how much of a command's output goes with the host's notice of its end. It holds one event.
	noticeBytes = 3000
)

// listJobs reminds the model of what runs: the conversation's jobs, and those of the project that belong to none.
// It only counts those of other conversations.
func (h *hook) listJobs() string {
	project := h.project()
	// A record that cannot be read is shown at the end of the turn, or by evt jobs.
	jobs, _ := h.conversation.Jobs()
	jobs = slices.DeleteFunc(jobs, func(j *record.Job) bool { return !j.Running() })
	own := len(jobs)
	others := 0
	entries, _ := project.Scope().List()
	for _, entry := range entries {
		switch j := entry.Job; {
		case entry.Err != nil || !j.Named || record.Conversation(j.Conversation) == h.conversation || !j.Running():
		case j.Conversation == "":
			jobs = append(jobs, j)
		default:
			others++
		}
	}
	var lines []string
	for i, j := range jobs[:min(len(jobs), maxListed)] {
		j.SeenFrom(project)
		lines = append(lines, describe(j, i < own && h.route.Waiting != host.Nowhere))
	}
	if unlisted := others + len(jobs) - len(lines); unlisted > 0 {
		lines = append(lines, "evt jobs shows "+spell.Count(unlisted, "other running job"))
	}
	return strings.Join(lines, "\n")
}

func describe(j *record.Job, wakes bool) string {
	text := fmt.Sprintf("%s has been running for %s", j.Handle(), spell.Duration(time.Since(j.Started)))
	if status, err := j.Status(); err == nil && status.Find(state.Ready) != nil {
		return text + ", and is ready"
	}
	if wakes {
		return text + "; its verdict will wake you"
	}
	return text + "; evt wait " + j.Handle() + " gives its verdict"
}

// noticedVerdict returns the end of a background command's output, if that has a verdict.
// The host's own notice has only the exit code, so the model would need another request.
func (h *hook) noticedVerdict() string {
	if h.host.Hook.NoticedOutput == nil {
		return ""
	}
	file, err := os.Open(h.host.Hook.NoticedOutput(h.input.Prompt))
	if err != nil {
		return ""
	}
	defer file.Close()
	_, err = file.Seek(-noticeBytes, io.SeekEnd)
	isCut := err == nil
	tail, _ := io.ReadAll(io.LimitReader(file, noticeBytes))
	lines := strings.Split(string(tail), "\n")
	if isCut {
		lines = lines[1:]
	}
	for i, line := range slices.Backward(lines) {
		if slices.ContainsFunc(emit.Meanings, func(m emit.Meaning) bool { return strings.HasPrefix(line, string(m.Word)+": ") }) {
			return strings.Join(lines[:i+1], "\n")
		}
	}
	return ""
}

// confirmDelivery notes that the model has read the end of a command. If that command,
// or its output, names a job, then the model has what watches have reported of it.
func (h *hook) confirmDelivery() error {
	// A record that cannot be read is shown at the end of the turn.
	jobs, _ := h.conversation.Jobs()
	for _, j := range jobs {
		position, err := j.Position()
		if err != nil || position.Delivered >= position.Verdict {
			continue
		}
		// In JSON, a name at the start of a line comes after \n.
		named := regexp.MustCompile(`(\\n|\W)` + regexp.QuoteMeta(j.Name) + `\W`)
		if named.Match(h.input.ToolInput) || named.Match(h.input.ToolResponse) {
			position.Delivered = position.Verdict
			if err := j.Advance(position); err != nil {
				return err
			}
		}
	}
	return nil
}
