package local

import (
	"errors"
	"io"
	"os"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// pipeBytes is the most that a job's pipe is taken to hold.
const pipeBytes = 1 << 20

// terminalSize is wide enough that few lines are wrapped or cut to fit it.
var terminalSize = pty.Winsize{Rows: 50, Cols: 250}

// An output is a pipe or pseudo-terminal that a program writes to.
type output struct {
	ours, theirs *os.File
	terminal     bool
	// drained counts the bytes of the drain that is under way.
	drained int
}

// openOutput gives a pipe where no terminal is wanted or to be had. Unlike a
// file or a socket, a pipe lets `echo x >/dev/stderr` neither fail nor truncate.
func openOutput(terminal bool) (*output, error) {
	if terminal {
		if ours, theirs, err := openTerminal(); err == nil {
			return &output{ours: ours, theirs: theirs, terminal: true}, nil
		}
	}
	ours, theirs, err := os.Pipe()
	return &output{ours: ours, theirs: theirs}, err
}

// openTerminal returns the two ends of a raw pseudo-terminal.
func openTerminal() (ours, theirs *os.File, err error) {
	master, slave, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer master.Close()
	if err := errors.Join(makeRaw(slave), pty.Setsize(master, &terminalSize)); err != nil {
		return nil, nil, errors.Join(err, slave.Close())
	}
	// Only a file whose descriptor is non-blocking from the start takes deadlines.
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, errors.Join(err, slave.Close())
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return nil, nil, errors.Join(err, unix.Close(fd), slave.Close())
	}
	return os.NewFile(uintptr(fd), "terminal"), slave, nil
}

func makeRaw(terminal *os.File) error {
	modes, err := unix.IoctlGetTermios(int(terminal.Fd()), getTermios)
	if err != nil {
		return err
	}
	modes.Iflag = 0
	modes.Oflag = 0
	modes.Lflag = 0
	// With no least size and no time, a prompt that reads it gets the end of input.
	modes.Cc[unix.VMIN] = 0
	modes.Cc[unix.VTIME] = 0
	return unix.IoctlSetTermios(int(terminal.Fd()), setTermios, modes)
}

// read waits for output. It returns no bytes and true after a wake, and false at the end.
func (o *output) read(buffer []byte) (n int, open bool) {
	n, err := o.ours.Read(buffer)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		_ = o.ours.SetReadDeadline(time.Time{})
		return 0, true
	}
	if n > 0 && o.terminal {
		n += o.readMore(buffer[n:])
	}
	return n, n > 0
}

// readMore fills buffer with what is there already. A terminal gives 4 KiB at a
// time, which is too little to be worth a write to the log.
func (o *output) readMore(buffer []byte) (total int) {
	raw, err := o.ours.SyscallConn()
	if err != nil {
		return 0
	}
	_ = raw.Control(func(fd uintptr) {
		for total < len(buffer) {
			n, _ := unix.Read(int(fd), buffer[total:])
			if n <= 0 {
				return
			}
			total += n
		}
	})
	return total
}

// wake makes the current or the next read return.
func (o *output) wake() { _ = o.ours.SetReadDeadline(time.Now()) }

// drain reads what is there without waiting for more. A series of calls takes no
// more than a pipe can hold before it returns 0, since a grandchild may write on for ever.
func (o *output) drain(buffer []byte) int {
	n := 0
	if raw, err := o.ours.SyscallConn(); err == nil && o.drained < pipeBytes {
		_ = raw.Control(func(fd uintptr) {
			n, _ = unix.Read(int(fd), buffer)
		})
	}
	if n <= 0 {
		o.drained = 0
		return 0
	}
	o.drained += n
	return n
}

// copyUntil copies to w all that was written before exited closed, which a wake must follow.
func (o *output) copyUntil(exited <-chan struct{}, w io.Writer) {
	buffer := make([]byte, 32<<10)
	for !isClosed(exited) {
		n, open := o.read(buffer)
		if !open {
			return
		}
		if n > 0 {
			_, _ = w.Write(buffer[:n])
		}
	}
	for n := o.drain(buffer); n > 0; n = o.drain(buffer) {
		_, _ = w.Write(buffer[:n])
	}
}

// closeTheirs lets the output end when the program's processes have closed it too.
func (o *output) closeTheirs() {
	_ = o.theirs.Close()
	o.theirs = nil
}

func (o *output) close() {
	o.closeTheirs()
	_ = o.ours.Close()
}
