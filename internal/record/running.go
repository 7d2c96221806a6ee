package record

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Running returns the scope's jobs that run. It is quicker than List, since it reads no other record.
func (s Scope) Running() (jobs []*Job) {
	folders, _ := s.folders()
	for _, folder := range folders {
		for _, id := range runsIn(folder) {
			if isFree(filepath.Join(folder, id, runningLock)) {
				continue
			}
			if j, err := readRun(folder, id); err == nil && j.Running() {
				jobs = append(jobs, j)
			}
		}
	}
	return jobs
}

// isFree reports a lock that nobody holds alone. It does without an os.File, which would double its time.
func isFree(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	return unix.Flock(fd, unix.LOCK_SH|unix.LOCK_NB) == nil
}
