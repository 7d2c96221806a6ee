package keeper

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"

	"evt/internal/record"
	"evt/internal/record/state"
	"evt/internal/text/secret"
)

// A Request says what job to start.
type Request struct {
	// Job has the command and the rules. Its name is made up if it is empty.
	Job state.Run
	// Input and UserLog, which gets all output, may be nil.
	Input, UserLog *os.File
	// Inherited are further descriptors for the program, by number.
	Inherited map[int]*os.File
	Terminal  bool
	// Watched says that the caller goes on to watch it.
	Watched bool
	// Approve may refuse a job whose name is free.
	Approve func(*record.Draft) error
}

// A LaunchError says that the program did not start.
type LaunchError struct{ error }

// StartJob starts a new job, or none.
func StartJob(project record.Project, r Request) (*Started, error) {
	// Only the keeper gets the secrets in the command, through its pipe.
	command := r.Job.Command
	secret.LearnCommand(command)
	r.Job.Command = secret.MaskCommand(command)
	draft, err := project.Claim(r.Job)
	if err != nil {
		return nil, err
	}
	defer draft.Close()
	if err := r.Approve(draft); err != nil {
		return nil, err
	}
	if err := draft.Write(r.Watched); err != nil {
		return nil, err
	}
	j := draft.Job
	s := &spec{Job: &j.Run, Dir: j.Dir(), Cwd: j.Cwd, Terminal: r.Terminal, Detached: j.Named, input: r.Input, record: draft.Files, userLog: r.UserLog}
	s.setArgv(command)
	s.setInherited(r.Inherited)
	handle, err := start(s)
	if errors.Is(err, errGone) && j.Link != nil && j.HasPlace() {
		return nil, LaunchError{fmt.Errorf("%w; it may have started all the same, and evt wait %s finds out", err, j.Name)}
	}
	if err != nil {
		draft.Discard()
		return nil, LaunchError{err}
	}
	started := &Started{
		Handle:   handle,
		Job:      j,
		news:     make(chan []byte),
		saved:    make(chan struct{}, 1),
		ended:    make(chan struct{}),
		evidence: map[int]state.Evidence{},
	}
	go started.listen()
	return started, nil
}

// An update is what a keeper sends when the record may lack it.
type update struct {
	Status   state.JobStatus
	Evidence []state.Evidence
}

// Started is a job as the evt that started it sees it: the record, and whatever
// the disk has refused, which the keeper sends instead.
type Started struct {
	*Handle
	Job   *record.Job
	news  chan []byte
	saved chan struct{}
	ended chan struct{}

	mu sync.Mutex
	// status is nil while the record has everything.
	status   *state.JobStatus
	evidence map[int]state.Evidence
}

// listen takes the keeper's frames until the job ends, or an order is given.
func (s *Started) listen() {
	defer close(s.ended)
	for {
		frame, err := s.Next()
		switch {
		case err != nil, frame.Kind == Exited:
			return
		case frame.Kind == savedStatus:
			// One that is still unread says the same.
			select {
			case s.saved <- struct{}{}:
			default:
			}
		case frame.Kind == unsavedStatus:
			s.apply(frame.bytes())
			s.news <- nil
		default:
			s.news <- frame.bytes()
		}
	}
}

func (s *Started) apply(payload []byte) {
	var u update
	if json.Unmarshal(payload, &u) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.status = &u.Status
	for _, e := range u.Evidence {
		s.evidence[e.Number] = e
	}
}

// News returns a channel with the output that follows the log's first gap, and
// with nil whenever the Status has changed since then.
func (s *Started) News() <-chan []byte { return s.news }

// Saved returns a channel that says when the record's status has news, other than the result.
func (s *Started) Saved() <-chan struct{} { return s.saved }

// Ended returns a channel that closes when there is a result, or the keeper has vanished.
func (s *Started) Ended() <-chan struct{} { return s.ended }

func (s *Started) hasEnded() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// Status is the Job's, unless the keeper has sent a later one.
func (s *Started) Status() (record.Status, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.status != nil {
		return record.Status{JobStatus: *s.status}, nil
	}
	status, err := s.Job.Status()
	if errors.Is(err, fs.ErrNotExist) || status.Lost && !s.hasEnded() {
		// The record is being deleted, as by a job that cleans up. The keeper then sends each verdict.
		return record.Status{}, nil
	}
	if status.Gaps != nil && !status.Lost {
		// The keeper is about to send it, in its place among the output.
		status.Verdicts = state.Verdicts{}
	}
	return status, err
}

// Evidence is the Job's, unless the keeper has sent it.
func (s *Started) Evidence(verdict *state.Verdict) (state.Evidence, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if evidence, ok := s.evidence[verdict.Number]; ok {
		return evidence, true
	}
	return s.Job.Evidence(verdict)
}

// Tied reports that the job ends with this evt, unless it is released.
func (s *Started) Tied() bool { return !s.Job.Named }
