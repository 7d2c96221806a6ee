package keeper

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/sys/local"
	"evt/internal/sys/proc"
)

// killPatience is how long evt waits for a keeper that is killing its program.
const killPatience = 2 * time.Second

var errGone = errors.New("the " + proc.KeeperName + " process that held it is gone")

// A Handle is evt's side of a keeper that it has started. One goroutine may read
// its frames while another gives orders.
type Handle struct {
	keeper   *exec.Cmd
	lifeline *os.File
	frames   *os.File
	gone     chan struct{}
}

// A Frame is one piece of news from a keeper. Its Payload must be read to the end
// before the next frame is asked for.
type Frame struct {
	Kind    FrameKind
	Payload *io.LimitedReader
}

// StartProbe runs a program whose two outputs come as frames. What it leaves in its process group is killed.
func StartProbe(argv []string, dir string) (*Handle, error) {
	s := &spec{Cwd: dir}
	s.setArgv(argv)
	s.setInherited(local.InheritedFiles())
	return start(s)
}

func start(s *spec) (*Handle, error) {
	path, err := proc.Self()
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
	keeper := command(path, s, orders, news)
	h := &Handle{keeper: keeper, lifeline: lifeline, frames: frames, gone: make(chan struct{})}
	err = errors.Join(keeper.Start(), orders.Close(), news.Close())
	go func() {
		_ = keeper.Wait()
		close(h.gone)
	}()
	if err == nil {
		// If the keeper is gone, the frames say so.
		_, _ = lifeline.Write(s.encode())
		err = h.awaitStart()
	}
	if err != nil {
		h.kill()
		<-h.gone
		return nil, err
	}
	return h, nil
}

func command(path string, s *spec, orders, news *os.File) *exec.Cmd {
	files := []*os.File{orders, news}
	for _, file := range s.files() {
		// A gap among the descriptors would be filled by the relay's own.
		files = append(files, cmp.Or(*file, placeholder()))
	}
	name := proc.KeeperName
	if s.Detached {
		name = relayName
	}
	cmd := &exec.Cmd{
		Path:        path,
		Args:        []string{name, strconv.Itoa(lifelineFd + len(files))},
		ExtraFiles:  files,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if s.input != nil {
		cmd.Stdin = s.input
	}
	return cmd
}

var placeholder = sync.OnceValue(func() *os.File {
	null, _ := os.Open(os.DevNull)
	return null
})

func (h *Handle) awaitStart() error {
	frame, err := h.Next()
	if err == nil && frame.Kind == cannotStart {
		return errors.New(string(frame.bytes()))
	}
	return err
}

// Next waits for a frame. It fails once any order has been given.
func (h *Handle) Next() (Frame, error) {
	var header [headerBytes]byte
	if _, err := io.ReadFull(h.frames, header[:]); err != nil {
		return Frame{}, errGone
	}
	size := binary.BigEndian.Uint32(header[1:])
	return Frame{Kind: FrameKind(header[0]), Payload: &io.LimitedReader{R: h.frames, N: int64(size)}}, nil
}

// bytes returns what is left of the payload. If that is cut short, the next frame fails.
func (f Frame) bytes() []byte {
	text, _ := io.ReadAll(f.Payload)
	return text
}

// Status returns what a probe's Exited frame holds.
func (f Frame) Status() (status proc.Status, err error) {
	err = json.Unmarshal(f.bytes(), &status)
	return status, err
}

// Release lets the program go on, and be logged, whatever becomes of evt.
func (h *Handle) Release() {
	h.order(orderRelease)
	_ = h.lifeline.Close()
}

// Stop ends the program and its descendants with TERM, and KILL after a short while.
func (h *Handle) Stop() { h.order(orderStop) }

// Signal passes a signal to the program and its descendants.
func (h *Handle) Signal(signal unix.Signal) { h.order(byte(signal)) }

func (h *Handle) order(order byte) {
	// A keeper that has gone needs no orders.
	_, _ = h.lifeline.Write([]byte{order})
	// One that was suspended could carry out none.
	_ = h.keeper.Process.Signal(unix.SIGCONT)
	// Unread frames must not block a job that is saving its work.
	_ = h.frames.Close()
}

// kill ends the program and its descendants at once, unless it was released.
func (h *Handle) kill() {
	_ = h.lifeline.Close()
	_ = h.frames.Close()
}

// Gone returns a channel that closes when the keeper has no more to do.
func (h *Handle) Gone() <-chan struct{} { return h.gone }

// Wait waits until the keeper is Gone. When hurry ends, the program is killed.
func (h *Handle) Wait(hurry context.Context) {
	select {
	case <-h.gone:
		return
	case <-hurry.Done():
	}
	h.kill()
	select {
	case <-h.gone:
	case <-time.After(killPatience):
	}
}
