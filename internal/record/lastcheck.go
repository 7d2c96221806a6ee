package record

import (
	"path/filepath"
	"time"

	"evt/internal/record/state"
)

const lastCheckFile = "check.json"

// LastCheck is the zero value before the first. One that cannot be read only makes the next more patient.
func (j *Job) LastCheck() (last state.LastCheck) {
	for _, path := range j.readerFiles(lastCheckFile) {
		if stored, err := state.ReadLastCheck(path); err == nil && stored.Asked.After(last.Asked) {
			last = stored
		}
	}
	return last
}

// checkHasTold reports that evt check found a server down before its keeper was sure of that.
func (j *Job) checkHasTold(down state.Verdict) bool {
	const keepersDelay = 20 * time.Second
	last := j.LastCheck()
	return last.Server.Trouble != nil && down.At.Sub(last.Answered) < keepersDelay
}

// SaveLastCheck stores what the next check needs.
func (j *Job) SaveLastCheck(last state.LastCheck) error {
	return j.writeAsReader(func(dir string) error { return last.Write(filepath.Join(dir, lastCheckFile)) })
}
