package record

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"evt/internal/text/spell"
)

// maxNamesShown is how many of a project's names an error suggests.
const maxNamesShown = 3

// A NotFoundError says that no job has a name or an id.
type NotFoundError struct{ error }

// Find returns the job that has a name in this project, or that has an id in any.
func (p Project) Find(name string) (*Job, error) {
	if !isWord(name) {
		return nil, NotFoundError{CheckName(name)}
	}
	j, err := p.named(name)
	if j == nil && err == nil {
		j, err = withID(name)
	}
	if j == nil && err == nil {
		err = p.notFound(name)
	}
	return j, err
}

// named returns the latest run of a name in this project, or nil.
func (p Project) named(name string) (*Job, error) {
	folders, _ := p.Scope().folders()
	var entries []Entry
	for _, folder := range folders {
		entries = append(entries, readEntry(folder, name))
	}
	entries = latest(entries)
	if len(entries) == 0 {
		return nil, nil
	}
	return entries[0].Job, entries[0].Err
}

// withID returns the run that has an id, or nil.
func withID(id string) (*Job, error) {
	if _, ok := stemOf(id); !ok {
		return nil, nil
	}
	folders, _ := Everywhere.folders()
	for _, folder := range folders {
		j, err := readRun(folder, id)
		if err == nil {
			j.byID = true
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return j, err
		}
	}
	return nil, nil
}

// readRun reads a run by its id. One of evt 0.2.0 is known only while a name leads to it.
func readRun(folder, id string) (*Job, error) {
	j, err := readJob(folder, filepath.Join(folder, id, jobFile))
	if !errors.Is(err, fs.ErrNotExist) {
		return j, err
	}
	stem, _ := stemOf(id)
	for _, name := range []string{id, stem} {
		if entry := readEntry(folder, name); entry.Err == nil && entry.Job.ID == id {
			return entry.Job, nil
		}
	}
	return nil, fs.ErrNotExist
}

// Runs returns the runs of a name in this project whose records are still kept, the latest included.
func (p Project) Runs(name string) (runs []*Job) {
	folders, _ := p.Scope().folders()
	for _, folder := range folders {
		for _, id := range runsIn(folder) {
			if stem, _ := stemOf(id); stem != name {
				continue
			}
			if j, err := readRun(folder, id); err == nil && j.Name == name {
				runs = append(runs, j)
			}
		}
	}
	return runs
}

func (p Project) notFound(name string) error {
	if _, refusal := p.Scope().folders(); refusal != nil {
		return refusal
	}
	entries, _ := p.Scope().List()
	message := "there is no job " + name
	switch near := nearestNames(name, entries); {
	case len(near) > 0:
		message += "; did you mean " + strings.Join(near, " or ") + "?"
	case len(entries) > 0:
		message += "; evt jobs lists this project's " + spell.Count(len(entries), "job")
	default:
		message += ", nor any other in " + p.Root
	}
	if elsewhere := p.Elsewhere(name); elsewhere != "" {
		message += "; " + elsewhere
	}
	return NotFoundError{errors.New(message)}
}

// nearestNames returns those that differ from a name by a slip, and then those that have it as a part or are a part of it.
// Where there are only a few, all are near.
func nearestNames(name string, entries []Entry) []string {
	name = strings.ToLower(name)
	var slips, parts []string
	for _, entry := range entries {
		switch other := strings.ToLower(entry.Name); {
		case other == name || spell.OneSlipApart(name, other):
			slips = append(slips, entry.Name)
		case strings.Contains(other, name) || strings.Contains(name, other) || len(entries) <= maxNamesShown:
			parts = append(parts, entry.Name)
		}
	}
	near := slices.Concat(slips, parts)
	return near[:min(len(near), maxNamesShown)]
}

// Elsewhere says what jobs other projects have, and the id of one that has the name. It is empty if they have none.
func (p Project) Elsewhere(name string) string {
	entries, _ := Everywhere.List()
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return filepath.Base(e.folder) == p.folderName() })
	var best *Entry
	for i, entry := range entries {
		if entry.Name == name && entry.Err == nil && (best == nil || entry.beats(*best)) {
			best = &entries[i]
		}
	}
	switch {
	case best != nil:
		return fmt.Sprintf("%s has a job of that name, whose id %s works from any folder", best.Job.Project, best.Job.ID)
	case len(entries) > 0:
		return fmt.Sprintf("other projects have %s, which evt jobs --all lists", spell.Count(len(entries), "job"))
	}
	return ""
}
