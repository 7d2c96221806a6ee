package record

import "path/filepath"

// RunningBeside returns the other jobs of the project that run now.
func (j *Job) RunningBeside() (others []*Job) {
	if j.dir == "" {
		return nil
	}
	folder := filepath.Dir(j.dir)
	for _, id := range runsIn(folder) {
		// The lock is cheaper to ask than the record, and most runs have ended.
		unread := &Job{dir: filepath.Join(folder, id)}
		if id == j.ID || !unread.Running() {
			continue
		}
		if other, err := readRun(folder, id); err == nil {
			others = append(others, other)
		}
	}
	return others
}
