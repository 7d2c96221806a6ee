package job

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"

	"evt/internal/proc"
	"evt/internal/spool"
	"evt/internal/state"
)

// A Request says what to start.
type Request struct {
	// Name is made up if it is empty.
	Name  string
	Named bool
	Argv  []string
	Rules state.Rules
	// Input and Copy, which gets all output, may be nil.
	Input, Copy *os.File
	Terminal    bool
	// Watched says that the caller goes on to watch it.
	Watched bool
	// Approve, if set, may refuse a job whose name is free.
	Approve func() error
}

// A LaunchError says that the program did not start.
type LaunchError struct{ error }

// The files that a keeper inherits, by their place in proc.Spec.Files.
const (
	runningIndex = iota
	keeperIndex
	statusIndex
	logIndex
	copyIndex
	fileCount
)

func (p Project) claimPath(name string) string { return filepath.Join(p.dir, name+".lock") }

// Start starts a new job, or none. Only a named one must have a record.
func (p Project) Start(r Request) (*Job, error) {
	j := &Job{Job: state.Job{
		Name: r.Name, Named: r.Named, Project: p.Root, Folder: p.Folder, Command: r.Argv, Started: time.Now(), Rules: r.Rules, Sandboxed: proc.Sandboxed(),
	}}
	files := make([]*os.File, fileCount)
	defer func() {
		for _, file := range files {
			_ = file.Close()
		}
	}()
	if files[copyIndex] = r.Copy; r.Copy != nil {
		j.Log = r.Copy.Name()
	}
	err := p.makeDir()
	var previous *Job
	if err == nil && r.Name != "" {
		var claim *os.File
		if claim, err = lock(p.claimPath(r.Name), unix.LOCK_EX, lockPatience); err == nil {
			defer claim.Close()
			if previous, err = p.vacate(r.Name); err != nil {
				return nil, err
			}
		}
	}
	if r.Approve != nil {
		if err := r.Approve(); err != nil {
			return nil, err
		}
	}
	if err == nil {
		err = p.record(j, files, r.Watched)
	}
	if j.Unrecorded = err; err != nil && r.Named {
		return nil, fmt.Errorf("the job was not started, since its record cannot be written: %w", err)
	}
	if err := j.launch(r, files); err != nil {
		p.forget(j, previous)
		return nil, LaunchError{err}
	}
	return j, nil
}

func (p Project) makeDir() error {
	if _, err := spool.MakeHome(); err != nil {
		return err
	}
	sweep()
	return os.MkdirAll(p.dir, 0o700)
}

// vacate returns the job that had the name, if a new one may take it.
func (p Project) vacate(name string) (*Job, error) {
	previous, err := p.Read(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("%w; if no such job runs, delete that file", err)
	}
	return previous, previous.busy()
}

// record makes the run's folder with its files, and then the record that leads there.
func (p Project) record(j *Job, files []*os.File, watched bool) (err error) {
	stem := j.Name
	if stem == "" {
		stem = strings.TrimLeft(strings.Map(func(r rune) rune {
			if r < unicode.MaxASCII && isNameRune(r) {
				return r
			}
			return -1
		}, filepath.Base(j.Command[0])), ".-")
		stem = cmp.Or(stem[:min(len(stem), 20)], "job")
	}
	for err = fs.ErrExist; errors.Is(err, fs.ErrExist); {
		j.Run = fmt.Sprintf("%s-%06x", stem, rand.IntN(1<<24))
		err = os.Mkdir(filepath.Join(p.dir, j.Run), 0o700)
	}
	if err != nil {
		return err
	}
	j.dir = filepath.Join(p.dir, j.Run)
	keep := func(index int) func(*os.File, error) {
		return func(file *os.File, failure error) { files[index], err = file, cmp.Or(err, failure) }
	}
	keep(runningIndex)(lock(j.path(runningLock), unix.LOCK_EX, lockPatience))
	keep(keeperIndex)(lock(j.path(keeperLock), unix.LOCK_EX, lockPatience))
	keep(statusIndex)(os.OpenFile(j.path(statusFile), os.O_WRONLY|os.O_CREATE, 0o600))
	keep(logIndex)(spool.Append(j.path(logFile)))
	if err == nil {
		err = state.JobStatus{}.Overwrite(files[statusIndex])
	}
	if watched {
		j.Attend()
	}
	record := j.Job
	if record.Name = cmp.Or(j.Name, j.Run); err == nil {
		err = record.Write(p.recordPath(record.Name))
	}
	if err != nil {
		_ = os.RemoveAll(j.dir)
		j.dir = ""
		clear(files[:copyIndex])
		return err
	}
	j.Job = record
	return nil
}

// forget leaves things as they were before a job that did not start.
func (p Project) forget(j, previous *Job) {
	if j.dir == "" {
		return
	}
	if _ = os.Remove(p.recordPath(j.Name)); previous != nil {
		_ = previous.Write(p.recordPath(j.Name))
	}
	_ = os.RemoveAll(j.dir)
}

func (j *Job) launch(r Request, files []*os.File) (err error) {
	spec := proc.Spec{Argv: r.Argv, Input: r.Input, Terminal: r.Terminal, Detached: r.Named, Brief: []byte(j.dir), Files: files}
	if j.keeper, err = proc.Start(spec); err != nil {
		return err
	}
	j.spill, j.ended = make(chan []byte), make(chan struct{})
	go j.listen()
	return nil
}

// listen takes the keeper's news until the job ends, or an order is given.
func (j *Job) listen() {
	defer close(j.ended)
	for {
		frame, err := j.keeper.Next()
		if err != nil {
			return
		}
		if frame.Kind == proc.Output {
			text, _ := io.ReadAll(frame.Payload)
			j.spill <- text
			continue
		}
		var report state.JobStatus
		if _, err := frame.Status(); err == nil && json.Unmarshal([]byte(frame.Text()), &report) == nil {
			j.mu.Lock()
			j.report = &report
			j.mu.Unlock()
		}
		return
	}
}
