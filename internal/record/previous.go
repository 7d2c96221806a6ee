package record

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// maxRunsSearched is how many of a project's latest runs are searched for one of the same command.
const maxRunsSearched = 500

// FailedBefore names the tests that failed in the last run of the same command, in the same
// folder, that has ended. Whether either run has a name makes no difference.
func (j *Job) FailedBefore() []string {
	if j.dir == "" {
		return nil
	}
	folder := filepath.Dir(j.dir)
	for _, id := range latestRuns(folder) {
		run, err := readRun(folder, id)
		if err != nil || !run.Started.Before(j.Started) || !run.ranInSamePlace(j) || !slices.Equal(run.Command, j.Command) {
			continue
		}
		status, err := run.readStatus()
		if err != nil || status.End == nil {
			continue
		}
		// With no evidence there is just nothing to compare with.
		evidence, _ := run.Evidence(status.End)
		return evidence.FailedTests
	}
	return nil
}

// latestRuns returns the ids of the latest runs in a project's folder, the newest first.
func latestRuns(folder string) []string {
	ids := runsIn(folder)
	written := map[string]time.Time{}
	for _, id := range ids {
		if info, err := os.Stat(filepath.Join(folder, id, jobFile)); err == nil {
			written[id] = info.ModTime()
		}
	}
	slices.SortFunc(ids, func(a, b string) int { return written[b].Compare(written[a]) })
	return ids[:min(len(ids), maxRunsSearched)]
}
