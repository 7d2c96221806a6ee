package proc

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Spec says what to run.
type Spec struct {
	Argv []string
	// Probe keeps standard error apart from standard output, and ends what is
	// left of the process group at exit.
	Probe bool
	// Log, if set, gets all output. It keeps its newest LogLimit bytes, or all if 0.
	Log      *os.File
	LogLimit int64
}

// A Status is how a process ended.
type Status struct {
	// Code is the exit code, or 128 plus the Signal.
	Code   int
	Signal unix.Signal
}

func (s Status) String() string {
	if s.Signal == 0 {
		return fmt.Sprintf("exit %d", s.Code)
	}
	return "killed by " + SignalName(s.Signal)
}

// SignalName returns a name like SIGTERM.
func SignalName(signal unix.Signal) string {
	if name := unix.SignalName(signal); name != "" {
		return name
	}
	return signal.String()
}

// A Job is a running program. One goroutine may read its frames while another
// gives orders.
type Job struct {
	Pid      int
	keeper   *exec.Cmd
	lifeline io.WriteCloser
	frames   *os.File
	gone     chan struct{}
}

// A Frame is one piece of news from a job. Its Payload must be read to the end
// before the next frame is asked for.
type Frame struct {
	Kind    FrameKind
	Payload *io.LimitedReader
}

// Start runs a program under a keeper.
func Start(spec Spec) (*Job, error) {
	path, err := self()
	if err != nil {
		return nil, err
	}
	keeper := &exec.Cmd{Path: path, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	mode, logPath := jobMode, ""
	if spec.Probe {
		mode = probeMode
	}
	if spec.Log != nil {
		keeper.Stderr, logPath = spec.Log, spec.Log.Name()
	}
	keeper.Args = append([]string{keeperName, mode, logPath, strconv.FormatInt(spec.LogLimit, 10)}, spec.Argv...)
	frames, keeperEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	job := &Job{keeper: keeper, frames: frames, gone: make(chan struct{})}
	keeper.Stdout = keeperEnd
	if job.lifeline, err = keeper.StdinPipe(); err == nil {
		err = keeper.Start()
	}
	go func() {
		_ = keeper.Wait()
		close(job.gone)
	}()
	if err = errors.Join(err, keeperEnd.Close()); err == nil {
		err = job.awaitStart()
	}
	if err != nil {
		job.kill()
		<-job.gone
		return nil, err
	}
	return job, nil
}

func (j *Job) awaitStart() error {
	frame, err := j.Next()
	if err != nil {
		return err
	}
	if frame.Kind == cannotStart {
		return errors.New(frame.Text())
	}
	pid, err := frame.number()
	j.Pid = int(pid)
	return err
}

// Next waits for a frame. It fails once any order has been given.
func (j *Job) Next() (Frame, error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(j.frames, header[:]); err != nil {
		return Frame{}, errors.New("the " + keeperName + " process that held it is gone")
	}
	return Frame{FrameKind(header[0]), &io.LimitedReader{R: j.frames, N: int64(binary.BigEndian.Uint32(header[1:]))}}, nil
}

// Text returns the payload of a LogFailed frame.
func (f Frame) Text() string {
	text, _ := io.ReadAll(f.Payload)
	return string(text)
}

// Status returns the payload of an Exited frame.
func (f Frame) Status() (Status, error) {
	n, err := f.number()
	status := unix.WaitStatus(n)
	if status.Signaled() {
		return Status{128 + int(status.Signal()), status.Signal()}, err
	}
	return Status{Code: status.ExitStatus()}, err
}

func (f Frame) number() (n uint32, err error) {
	err = binary.Read(f.Payload, binary.BigEndian, &n)
	return n, err
}

// Release lets the job go on, and be logged, whatever becomes of evt.
func (j *Job) Release() { j.order(orderRelease) }

// Stop ends the job and its descendants with TERM, and KILL after a while.
func (j *Job) Stop() { j.order(orderStop) }

// Signal passes a signal to the job and its descendants.
func (j *Job) Signal(signal unix.Signal) { j.order(byte(signal)) }

// kill ends the job and its descendants at once, unless it was released.
func (j *Job) kill() {
	if j.lifeline != nil {
		_ = j.lifeline.Close()
	}
	_ = j.frames.Close()
}

// Gone returns a channel that closes when the keeper has no more to do.
func (j *Job) Gone() <-chan struct{} { return j.gone }

// Wait waits for that. When hurry ends, the job is killed.
func (j *Job) Wait(hurry context.Context) {
	select {
	case <-j.gone:
		return
	case <-hurry.Done():
	}
	j.kill()
	select {
	case <-j.gone:
	case <-time.After(stopGrace):
	}
}

func (j *Job) order(order byte) {
	// A keeper that has gone needs no orders.
	_, _ = j.lifeline.Write([]byte{order})
	// One that was stopped could carry out none.
	_ = j.keeper.Process.Signal(unix.SIGCONT)
	// Unread frames must not block a job that is saving its work.
	_ = j.frames.Close()
}
