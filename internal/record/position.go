package record

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"evt/internal/record/spool"
	"evt/internal/record/state"
)

// readersFolder is where, in a temporary home, a reader that cannot write to a
// record keeps its position and its stop request, in a folder named by the run's id.
const readersFolder = "readers"

// readerHomes lists the homes for such files: those in which the keeper looks, and then this evt's.
func (j *Job) readerHomes() (homes []spool.Home) {
	for _, path := range j.ReaderHomes {
		homes = append(homes, spool.Home{Path: path, Temporary: true})
	}
	for _, home := range spool.TemporaryHomes() {
		if !slices.Contains(homes, home) {
			homes = append(homes, home)
		}
	}
	return homes
}

// readerFiles returns the paths at which readers have left a file: in the record, and in their own folders.
func (j *Job) readerFiles(name string) (paths []string) {
	if _, err := os.Lstat(j.path(name)); err == nil {
		paths = append(paths, j.path(name))
	}
	for _, home := range j.readerHomes() {
		path := filepath.Join(home.Path, readersFolder, j.ID, name)
		if _, err := os.Lstat(path); err == nil && home.Check() == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// writeAsReader has write put a file in the record's folder, or if that is refused, in a folder of the reader's own.
func (j *Job) writeAsReader(write func(dir string) error) error {
	refusal := write(j.dir)
	if refusal == nil || errors.Is(refusal, errBusy) || !j.exists() {
		return refusal
	}
	home, err := spool.FirstWritable(j.readerHomes())
	if err != nil {
		return refusal
	}
	dir := filepath.Join(home.Path, readersFolder, j.ID)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return refusal
	}
	return write(dir)
}

// exists reports that the record has not been deleted.
func (j *Job) exists() bool {
	_, err := os.Stat(j.path(statusFile))
	return err == nil
}

// Position returns how far the job has been reported, by its owner's readers and those of this conversation.
func (j *Job) Position() (state.JobPosition, error) { return j.mergePositions(j.positionFiles()) }

func (j *Job) mergePositions(names []string) (position state.JobPosition, err error) {
	if j.dir == "" {
		return position, nil
	}
	for _, name := range names {
		for _, path := range j.readerFiles(name) {
			stored, err := state.ReadJobPosition(path)
			if err != nil {
				return position, err
			}
			position = position.Merge(stored)
		}
	}
	return position, nil
}

// Advance stores the parts of a position that are further on than those of other readers.
func (j *Job) Advance(to state.JobPosition) error {
	if j.dir == "" {
		return nil
	}
	return j.writeAsReader(func(dir string) error {
		held, err := lock(filepath.Join(dir, positionLock), unix.LOCK_EX, lockPatience)
		if err != nil {
			return err
		}
		defer held.Close()
		position, err := j.Position()
		if err != nil {
			return err
		}
		names := j.positionFiles()
		return position.Merge(to).Write(filepath.Join(dir, names[len(names)-1]))
	})
}
