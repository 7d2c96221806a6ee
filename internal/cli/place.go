package cli

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/agent/host"
	"evt/internal/record/state"
	"evt/internal/sys/remote"
	"evt/internal/watch/poll"
)

// placeFlags say where a program runs.
type placeFlags struct {
	// On is a pointer so that an empty value, as from an unset variable, does not mean this machine.
	On  *string `placeholder:"HOST" help:"Run it on an ssh host, or by 'docker exec -i C'."`
	Cwd string  `hidden:"" placeholder:"DIR" help:"Run it in this folder."`
}

func (f *placeFlags) probe(argv []string, timeout time.Duration) (poll.Probe, error) {
	if f.On == nil {
		return &poll.Command{Argv: argv, Dir: f.Cwd, Timeout: timeout}, nil
	}
	link, err := remote.ParseLink(*f.On)
	if err != nil {
		return nil, err
	}
	return &poll.RemoteCommand{
		Runner:  remote.Runner{Link: link},
		Command: remote.Command{Argv: argv, Dir: f.Cwd},
		Timeout: timeout,
	}, nil
}

// defaultLinkGrace is how long a job's link may be lost before that is a verdict.
const defaultLinkGrace = 5 * time.Minute

// jobPlaceFlags say where a job runs.
type jobPlaceFlags struct {
	placeFlags
	Grace *duration `hidden:"" placeholder:"TIME" help:"With --on, end as UNKNOWN when the link is lost this long (5m)."`
}

func (f *jobPlaceFlags) applyTo(run *state.Run) error {
	run.Cwd = f.Cwd
	if f.On == nil {
		if f.Grace != nil {
			return errors.New("--grace is for the link to another machine, so it needs --on; to give a job time to end, use evt stop --grace")
		}
		return nil
	}
	run.Link = &state.Link{On: *f.On, Grace: defaultLinkGrace, InSandbox: host.InSandbox()}
	override(&run.Link.Grace, f.Grace)
	// A sandbox ends only its keeper.
	run.Sandboxed = false
	if _, err := remote.ParseLink(*f.On); err != nil {
		return err
	}
	if hasText(jobInput()) {
		// As `sh -s <script`, the job would do nothing and be DONE.
		return errors.New("a job on another machine gets no standard input; pass a script as -- sh -c \"$(cat FILE)\", or add </dev/null if the input is not meant for it")
	}
	return nil
}

// hasText reports a file, or a pipe, with something to read. input may be nil.
func hasText(input *os.File) bool {
	const writerStartMillis = 100
	if input == nil {
		return false
	}
	if info, err := input.Stat(); err == nil && info.Mode().IsRegular() {
		return info.Size() > 0
	}
	events := []unix.PollFd{{Fd: int32(input.Fd()), Events: unix.POLLIN}}
	if ready, _ := unix.Poll(events, writerStartMillis); ready <= 0 {
		return false
	}
	n, _ := input.Read(make([]byte, 1))
	return n > 0
}

// qualify tells a probe from the same one elsewhere, for --state.
func (f *placeFlags) qualify(argv []string) []string {
	if f.Cwd != "" {
		argv = append([]string{"--cwd", f.Cwd}, argv...)
	}
	if f.On != nil {
		argv = append([]string{"--on", *f.On}, argv...)
	}
	return argv
}
