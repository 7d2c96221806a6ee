package record

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// readFile holds the size that the log had at the last evt logs. No watch looks at it.
const readFile = "logs-read"

// ReadUpTo returns how far evt logs has shown the output.
func (j *Job) ReadUpTo() (offset int64) {
	for _, path := range j.readerFiles(readFile) {
		// A file that is damaged only brings lines again.
		text, _ := os.ReadFile(path)
		stored, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
		offset = max(offset, stored)
	}
	return offset
}

// MarkRead stores how far evt logs has shown the output.
func (j *Job) MarkRead(offset int64) error {
	return j.writeAsReader(func(dir string) error {
		return os.WriteFile(filepath.Join(dir, readFile), []byte(strconv.FormatInt(offset, 10)+"\n"), 0o600)
	})
}

// OldestKept returns the offset before which output has been deleted.
func (j *Job) OldestKept() int64 {
	oldest, _ := j.segments()
	return oldest * segmentBytes
}
