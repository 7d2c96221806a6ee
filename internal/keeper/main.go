package keeper

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"evt/internal/sys/local"
	"evt/internal/sys/proc"
	"evt/internal/text/secret"
)

// IsKeeper reports whether this process was started to be a keeper.
func IsKeeper(args []string) bool {
	return len(args) >= 2 && (args[0] == proc.KeeperName || args[0] == relayName)
}

// Main is the whole life of a keeper.
func Main(args []string) {
	signals := proc.NotifyEnding()
	if args[0] == relayName {
		relay(args[1])
		return
	}
	proc.Rename(proc.KeeperName)
	lifeline := bufio.NewReader(inherit(lifelineFd))
	frames := &frameWriter{out: inherit(framesFd)}
	s, err := receiveSpec(lifeline)
	switch {
	case err != nil:
	case s.Job == nil:
		err = keepProbe(s, lifeline, frames)
	default:
		secret.LearnCommand(s.argv())
		err = keepJob(s, lifeline, frames, signals)
	}
	if err != nil {
		frames.send(cannotStart, []byte(err.Error()))
	}
}

// relay starts the keeper with this process's descriptors, of which there are count.
func relay(count string) {
	attributes := &syscall.ProcAttr{Env: os.Environ(), Sys: &syscall.SysProcAttr{Setsid: true}}
	n, _ := strconv.Atoi(count)
	for fd := range uintptr(n) {
		attributes.Files = append(attributes.Files, fd)
	}
	if path, err := proc.Self(); err == nil {
		// evt learns of a failure when the frames end.
		_, _ = syscall.ForkExec(path, []string{proc.KeeperName, count, proc.NamedKeeperArg}, attributes)
	}
}

// An order is what evt wants done with a program that is tied to it.
type order struct {
	code byte
	// evtKilled says that there was no order, since evt died first.
	evtKilled bool
	// hurry closes when evt has died since, or will wait no longer.
	hurry <-chan struct{}
}

func readOrder(lifeline *bufio.Reader) order {
	code, err := lifeline.ReadByte()
	hurry := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, lifeline)
		close(hurry)
	}()
	return order{code: code, evtKilled: err != nil, hurry: hurry}
}

func (o order) releases() bool { return o.code == orderRelease }

// plan says how to end the program, for any order but a release.
func (o order) plan() proc.StopPlan {
	switch {
	case o.evtKilled:
		return proc.StopPlan{}
	case o.code == orderStop:
		return proc.Briefly
	}
	return proc.Interrupt(unix.Signal(o.code))
}

func keepProbe(s *spec, lifeline *bufio.Reader, frames *frameWriter) error {
	// Standard error must not get ahead of the news that the probe has started.
	frames.mu.Lock()
	probe, err := local.Start(local.Command{Argv: s.argv(), Dir: s.Cwd, Input: s.input, Inherited: s.inheritedByNumber(), ErrorOutput: errorFrames{frames}}, proc.Native())
	if err == nil {
		frames.sendLocked(started, nil)
	}
	frames.mu.Unlock()
	if err != nil {
		return err
	}
	go relayProbe(probe, frames)
	if o := readOrder(lifeline); !o.releases() {
		probe.Stop(o.plan(), o.hurry)
	}
	return nil
}

func relayProbe(probe *local.Process, frames *frameWriter) {
	buffer := make([]byte, readSize)
	for {
		switch event := probe.Next(buffer); event.Kind {
		case proc.WroteOutput:
			frames.send(Output, buffer[:event.N])
		case proc.ProgramExited:
			// A daemon that left the group, like ssh's ControlMaster, means to stay.
			probe.KillGroup()
			status, _ := json.Marshal(event.Status)
			frames.send(Exited, status)
			return
		}
	}
}
