package proc

import (
	"bufio"
	"errors"
	"io"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// stopCheckInterval is how often a keeper asks whether its job is to be stopped.
const stopCheckInterval = 200 * time.Millisecond

// IsKeeper reports whether this process was started to be a keeper.
func IsKeeper(args []string) bool {
	return len(args) == 2 && (args[0] == keeperName || args[0] == relayName)
}

type keeper struct {
	Spec
	// clerk is nil for a probe.
	clerk   Clerk
	pid     int
	pumps   []*pump
	stopped atomic.Bool
	// reported closes when the job's end is on record, and childless when it has no descendants.
	reported, childless chan struct{}
}

// Keep is the whole life of a keeper.
func Keep(args []string, newClerk func(Spec) Clerk) {
	signals := NotifyEnding()
	if args[0] == relayName {
		relay(args[1])
		return
	}
	adoptOrphans()
	lifeline, frames := bufio.NewReader(inherit(lifelineFd)), &frameWriter{out: inherit(framesFd)}
	k := &keeper{reported: make(chan struct{}), childless: make(chan struct{})}
	var err error
	if k.Spec, err = receiveSpec(lifeline); err == nil {
		err = k.launch()
	}
	if err != nil {
		frames.send(cannotStart, []byte(err.Error()))
		return
	}
	if !k.Probe {
		k.clerk = newClerk(k.Spec)
		k.clerk.Started(Identify(k.pid))
		go k.stopWhenWanted()
	}
	frames.sendNumber(started, uint32(k.pid))
	for _, p := range k.pumps {
		go p.run(frames, k.clerk)
	}
	go k.awaitExit(frames)
	if k.Detached {
		k.outlive(signals, k.reported, k.pumps[0].ended, k.childless)
	} else {
		k.obey(lifeline, signals)
	}
}

// relay starts the keeper with this process's descriptors, of which there are count.
func relay(count string) {
	attributes := &syscall.ProcAttr{Env: os.Environ(), Sys: &syscall.SysProcAttr{Setsid: true}}
	n, _ := strconv.Atoi(count)
	for fd := range uintptr(n) {
		attributes.Files = append(attributes.Files, fd)
	}
	if path, err := self(); err == nil {
		// evt learns of a failure when the frames end.
		_, _ = syscall.ForkExec(path, []string{keeperName, count}, attributes)
	}
}

func (k *keeper) awaitExit(frames *frameWriter) {
	status := k.reapUntilExit()
	stopped := k.stopped.Load()
	if k.Probe {
		// A daemon that left the group, like ssh's ControlMaster, means to stay.
		_ = unix.Kill(-k.pid, unix.SIGKILL)
	}
	for _, p := range k.pumps {
		p.catchUp()
	}
	var report []byte
	if k.clerk != nil {
		report = k.clerk.Ended(statusOf(status), stopped)
	}
	frames.sendNumber(Exited, uint32(status), report...)
	close(k.reported)
	k.reapUntilExit()
	close(k.childless)
}

// reapUntilExit collects orphans until the job exits, or there are no children left.
func (k *keeper) reapUntilExit() (status unix.WaitStatus) {
	for {
		if pid, err := unix.Wait4(-1, &status, 0, nil); pid == k.pid || errors.Is(err, unix.ECHILD) {
			return status
		}
	}
}

func (k *keeper) stopWhenWanted() {
	for !k.clerk.StopWanted() {
		time.Sleep(stopCheckInterval)
	}
	k.stopped.Store(true)
	k.family().stop(StopGrace, nil)
	k.finish()
	os.Exit(0)
}

// obey waits for evt's first order and carries it out.
func (k *keeper) obey(lifeline *bufio.Reader, signals <-chan os.Signal) {
	if order, err := lifeline.ReadByte(); err == nil {
		cut := make(chan struct{})
		go func() {
			_, _ = io.Copy(io.Discard, lifeline)
			close(cut)
		}()
		switch order {
		case orderRelease:
			for len(signals) > 0 {
				<-signals
			}
			if !k.Probe {
				k.outlive(signals, k.reported, k.pumps[0].ended)
			}
			return
		case orderStop:
			k.stopped.Store(true)
			k.family().stop(briefGrace, cut)
		default:
			k.family().pass(unix.Signal(order), cut)
		}
	}
	k.finish()
}

// finish kills what is left. The job's last words and its result belong in its record, unless that is stuck.
func (k *keeper) finish() {
	k.family().kill()
	logged := make(chan struct{})
	go func() {
		<-k.reported
		for _, p := range k.pumps {
			p.catchUp()
		}
		close(logged)
	}()
	select {
	case <-logged:
	case <-time.After(time.Second):
	}
}

// outlive looks after a job until all of ends have come. It stands in for evt,
// so it passes signals on.
func (k *keeper) outlive(signals <-chan os.Signal, ends ...<-chan struct{}) {
	for len(ends) > 0 {
		select {
		case <-ends[0]:
			ends = ends[1:]
		case s := <-signals:
			k.family().signal(s.(unix.Signal))
		}
	}
	if k.stopped.Load() {
		// The stop has yet to see to any who have let go of the output.
		select {}
	}
}

func (k *keeper) family() family { return family{root: os.Getpid(), leader: k.pid} }
