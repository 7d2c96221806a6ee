package hook

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evt/internal/agent/host"
	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/spell"
)

// maxListed is how many jobs are listed at a start.
const maxListed = 8

const introduction = "To wait for a build, tests, a server, a log line or CI, use evt and not sleep or polling: " +
	"it gives one verdict, with the cause of a failure. Its skill, or evt skill, shows how."

// start tells a conversation that begins, or has been compacted, what runs.
func (h *hook) start() error {
	err := h.inherit()
	text := wrap(h.listJobs())
	if h.host.Hook.HidesSkill {
		text = strings.TrimSpace(introduction + "\n" + text)
	}
	return errors.Join(err, h.addContext(text))
}

// inherit takes on the jobs of the conversation that the user has just left, as with /clear.
func (h *hook) inherit() error {
	previous, err := h.takeSeat()
	wasLeft := h.input.Source == "clear" || !isActive(previous)
	if previous == "" || previous == h.conversation || !wasLeft {
		return err
	}
	for _, folder := range previous.Folders() {
		for _, path := range unconfirmedIn(folder) {
			err = errors.Join(err, os.Rename(path, h.path(filepath.Base(path))))
		}
	}
	return errors.Join(err, h.conversation.Adopt(previous))
}

// takeSeat notes that this is the conversation at the user's terminal, and returns the one that was.
func (h *hook) takeSeat() (previous record.Conversation, err error) {
	if !h.hostProcess.Seen {
		return "", nil
	}
	seat := fmt.Sprint("seat ", h.host.Name, h.hostProcess)
	if h.host.Hook.SharedProcess {
		seat += h.input.Cwd
	}
	folder, err := record.Conversation(seat).MakeFolder()
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, latestFile)
	name, _ := os.ReadFile(path)
	previous = record.Conversation(name)
	if previous == h.conversation {
		return previous, nil
	}
	return previous, os.WriteFile(path, []byte(h.conversation), 0o600)
}

// listJobs reminds the model of what runs: the conversation's jobs, and those of the project that belong to none.
// It only counts those of other conversations.
func (h *hook) listJobs() string {
	project := h.project()
	// A record that cannot be read is shown at the end of the turn, or by evt jobs.
	jobs, _ := h.conversation.Jobs()
	jobs = slices.DeleteFunc(jobs, func(j *record.Job) bool { return !j.Running() })
	own := len(jobs)
	isOwn := map[string]bool{}
	for _, j := range jobs {
		isOwn[j.ID] = true
	}
	others := 0
	for _, j := range project.Scope().Running() {
		switch {
		case !j.Named || isOwn[j.ID]:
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
