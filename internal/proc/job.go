package proc

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A Job is a running program. One goroutine may read its frames while another
// gives orders.
type Job struct {
	Pid      int
	keeper   *exec.Cmd
	lifeline *os.File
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
	orders, lifeline, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	frames, news, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, orders.Close(), lifeline.Close())
	}
	keeper := &exec.Cmd{
		Path: path, Args: []string{keeperName, strconv.Itoa(firstFileFd + len(spec.Files))},
		ExtraFiles: []*os.File{orders, news}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	for _, file := range spec.Files {
		// A gap among the descriptors would be filled by the relay's own.
		keeper.ExtraFiles = append(keeper.ExtraFiles, cmp.Or(file, placeholder()))
	}
	if spec.Detached {
		keeper.Args[0] = relayName
	}
	if spec.Input != nil {
		keeper.Stdin = spec.Input
	}
	job := &Job{keeper: keeper, lifeline: lifeline, frames: frames, gone: make(chan struct{})}
	err = errors.Join(keeper.Start(), orders.Close(), news.Close())
	go func() {
		_ = keeper.Wait()
		close(job.gone)
	}()
	if err == nil {
		// If the keeper is gone, the frames say so.
		_, _ = lifeline.Write(spec.encode())
		err = job.awaitStart()
	}
	if err != nil {
		job.kill()
		<-job.gone
		return nil, err
	}
	return job, nil
}

var placeholder = sync.OnceValue(func() *os.File {
	null, _ := os.Open(os.DevNull)
	return null
})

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

// Text returns what is left of the payload.
func (f Frame) Text() string {
	text, _ := io.ReadAll(f.Payload)
	return string(text)
}

// Status returns the start of an Exited frame.
func (f Frame) Status() (Status, error) {
	n, err := f.number()
	return statusOf(unix.WaitStatus(n)), err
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
	_, _ = j.lifeline.Close(), j.frames.Close()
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
	case <-time.After(briefGrace):
	}
}

func (j *Job) order(order byte) {
	// A keeper that has gone needs no orders.
	_, _ = j.lifeline.Write([]byte{order})
	// One that was stopped could carry out none.
	_ = j.keeper.Process.Signal(unix.SIGCONT)
	// Unread frames must not block a job that is saving its work.
	if _ = j.frames.Close(); order == orderRelease {
		_ = j.lifeline.Close()
	}
}
