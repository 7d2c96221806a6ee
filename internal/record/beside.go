package record

import (
	"path/filepath"

	"evt/internal/record/state"
)

// RunningBeside returns the other jobs of the project that run now.
func (j *Job) RunningBeside() (others []*Job) {
	if j.dir == "" {
		return nil
	}
	folder := filepath.Dir(j.dir)
	for _, id := range runsIn(folder) {
		// Most runs have ended, and the size of the status is the cheapest sign of that.
		unread := &Job{dir: filepath.Join(folder, id)}
		if id == j.ID || state.IsTrimmed(unread.StatusPath()) || !unread.Running() {
			continue
		}
		if other, err := readRun(folder, id); err == nil {
			others = append(others, other)
		}
	}
	return others
}
