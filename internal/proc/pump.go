package proc

import (
	"errors"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A pump copies one of a job's pipes to its log, or else to evt.
type pump struct {
	kind FrameKind
	pipe *os.File
	// asking lets one caller of catchUp wait for caughtUp at a time.
	asking   sync.Mutex
	caughtUp chan struct{}
	ended    chan struct{}
}

func newPump(kind FrameKind, pipe *os.File) *pump {
	return &pump{kind: kind, pipe: pipe, caughtUp: make(chan struct{}), ended: make(chan struct{})}
}

func (p *pump) run(frames *frameWriter, clerk Clerk) {
	defer close(p.ended)
	forward := func(data []byte) {
		if clerk != nil {
			data = clerk.Log(data)
		}
		if len(data) > 0 {
			frames.send(p.kind, data)
		}
	}
	buffer := make([]byte, 256<<10)
	for {
		n, err := p.pipe.Read(buffer)
		switch {
		case n > 0:
			forward(buffer[:n])
		case errors.Is(err, os.ErrDeadlineExceeded):
			_ = p.pipe.SetReadDeadline(time.Time{})
			p.drain(buffer, forward)
			p.caughtUp <- struct{}{}
		default:
			return
		}
	}
}

// drain forwards what the pipe holds without waiting for more. It takes no more
// than a pipe can hold, since a grandchild may write on for ever.
func (p *pump) drain(buffer []byte, forward func([]byte)) {
	raw, err := p.pipe.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for total := 0; total < pipeBytes; {
			n, _ := unix.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			forward(buffer[:n])
			total += n
		}
	})
}

// catchUp returns when all that was written before the call has been forwarded.
func (p *pump) catchUp() {
	p.asking.Lock()
	defer p.asking.Unlock()
	_ = p.pipe.SetReadDeadline(time.Now())
	select {
	case <-p.caughtUp:
	case <-p.ended:
	}
}
