package record

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"

	"evt/internal/record/spool"
	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/text/spell"
)

// claimSuffix ends the file that is locked while a name passes to a new run.
const claimSuffix = ".lock"

// maxStem is how much of a program's name goes into a name that evt makes up.
const maxStem = 20

// Files are the parts of a record that its keeper inherits, so that they are never without a holder.
type Files struct {
	RunningLock, KeeperLock, Status, Log *os.File
}

// All lists the files in a fixed order.
func (f *Files) All() []**os.File {
	return []**os.File{&f.RunningLock, &f.KeeperLock, &f.Status, &f.Log}
}

func (f *Files) close() {
	for _, file := range f.All() {
		_ = (*file).Close()
		*file = nil
	}
}

// A Draft is a job that is about to start. Until Close, no other run can take its name.
type Draft struct {
	Job   *Job
	Files Files
	// Previous is the run that had the name, if any.
	Previous *Job
	// folder is the project's, in the home that gets the record.
	folder string
	claim  *os.File
}

// Claim reserves the name of a new job, or says why that is refused. An empty name is made up later.
func (p Project) Claim(run state.Run) (*Draft, error) {
	run.Project = p.Root
	run.Folder = cmp.Or(run.Folder, p.Folder)
	// With no name, messages just do not say where it ran.
	run.Machine, _ = os.Hostname()
	for _, home := range spool.TemporaryHomes() {
		run.ReaderHomes = append(run.ReaderHomes, home.Path)
	}
	d := &Draft{Job: &Job{Run: run}}
	d.Job.Unrecorded = d.lockName(p)
	if run.Name == "" {
		return d, nil
	}
	if err := d.checkName(p); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// CheckRoom fails if a record could not be written now, as on a full disk.
func (p Project) CheckRoom() error {
	const recordBytes = 32 << 10
	d := &Draft{Job: new(Job)}
	if err := d.lockName(p); err != nil {
		return err
	}
	trial, err := os.CreateTemp(d.folder, "room")
	if err != nil {
		return err
	}
	defer os.Remove(trial.Name())
	_, err = trial.Write(make([]byte, recordBytes))
	return errors.Join(err, trial.Close())
}

func (d *Draft) lockName(p Project) error {
	home, err := spool.OwnHome()
	if err != nil {
		return err
	}
	d.folder = filepath.Join(home.Path, p.folderName())
	if err := os.MkdirAll(d.folder, 0o700); err != nil || d.Job.Name == "" {
		return err
	}
	d.claim, err = lock(filepath.Join(d.folder, d.Job.Name+claimSuffix), unix.LOCK_EX, lockPatience)
	return err
}

// checkName refuses a name whose job runs.
func (d *Draft) checkName(p Project) (err error) {
	d.Previous, err = p.named(d.Job.Name)
	if err != nil {
		return fmt.Errorf("%w; if no such job runs, delete that file", err)
	}
	if d.Previous == nil {
		return nil
	}
	status, err := d.Previous.Status()
	if d.Previous.Running() || status.AwaitsKeeper() || status.Lost && proc.Identity(status.Process).Alive() {
		return fmt.Errorf("%s is running, since %s ago, so nothing was started; wait for it with evt wait %[1]s, or end it with evt stop %[1]s",
			d.Previous.Name, spell.Duration(time.Since(d.Previous.Started)))
	}
	return err
}

// Write makes the run's folder with its files, and then the record that leads
// there. Only a named job must have them. watched says that the caller goes on to watch it.
func (d *Draft) Write(watched bool) error {
	j := d.Job
	j.Started = time.Now()
	if j.Unrecorded == nil {
		j.Unrecorded = d.write(watched)
	}
	if j.Unrecorded == nil {
		return nil
	}
	d.Files.close()
	if j.dir != "" {
		_ = os.RemoveAll(j.dir)
		j.dir = ""
	}
	if j.Named {
		return fmt.Errorf("the job was not started, since its record cannot be written: %w", j.Unrecorded)
	}
	j.Name = ""
	return nil
}

func (d *Draft) write(watched bool) (err error) {
	j := d.Job
	if err := d.makeRunFolder(); err != nil {
		return err
	}
	j.Name = cmp.Or(j.Name, j.ID)
	d.Files, err = j.OpenFiles()
	if err != nil {
		return err
	}
	if err := (state.JobStatus{}).Overwrite(d.Files.Status); err != nil {
		return err
	}
	// A reader that cannot write here still needs a file to lock.
	if err := os.WriteFile(j.path(watchLock), nil, 0o600); err != nil {
		return err
	}
	if watched {
		j.LockShared()
	}
	if err := j.Write(j.path(jobFile)); err != nil {
		return err
	}
	if err := j.link(); err != nil {
		return err
	}
	return j.Write(d.recordPath())
}

func (d *Draft) recordPath() string { return filepath.Join(d.folder, d.Job.Name+recordSuffix) }

func (d *Draft) makeRunFolder() error {
	j := d.Job
	stem := cmp.Or(j.Name, stemFor(j.Command[0]))
	for {
		j.ID = fmt.Sprintf("%s-%0*x", stem, idDigits, rand.IntN(1<<(4*idDigits)))
		dir := filepath.Join(d.folder, j.ID)
		err := os.Mkdir(dir, 0o700)
		if err == nil {
			j.dir = dir
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
}

// stemFor makes the start of a name from a program's.
func stemFor(program string) string {
	stem := strings.Map(func(r rune) rune {
		if r < unicode.MaxASCII && isNameRune(r) {
			return r
		}
		return -1
	}, filepath.Base(program))
	stem = strings.TrimLeft(stem, ".-")
	return cmp.Or(stem[:min(len(stem), maxStem)], "job")
}

// OpenFiles takes the locks and opens the files that a keeper needs.
func (j *Job) OpenFiles() (files Files, err error) {
	defer func() {
		if err != nil {
			files.close()
		}
	}()
	files.KeeperLock, err = lock(j.path(keeperLock), unix.LOCK_EX, lockPatience)
	if err != nil {
		return files, err
	}
	files.RunningLock, err = lock(j.path(runningLock), unix.LOCK_EX, lockPatience)
	if err != nil {
		return files, err
	}
	files.Status, err = os.OpenFile(j.path(statusFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return files, err
	}
	files.Log, err = spool.Append(j.LogPath())
	return files, err
}

// Discard leaves things as they were before a job that did not start.
func (d *Draft) Discard() {
	if d.Job.dir == "" {
		return
	}
	_ = os.Remove(d.recordPath())
	if d.Previous != nil && filepath.Dir(d.Previous.dir) == d.folder {
		_ = d.Previous.Write(d.recordPath())
	}
	_ = os.RemoveAll(d.Job.dir)
}

// Close lets go of the name, and of the Files, which the keeper has by then.
func (d *Draft) Close() {
	d.Files.close()
	_ = d.claim.Close()
}
