package cli

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/agent/host"
	"evt/internal/keeper/slurm"
	"evt/internal/record/state"
	"evt/internal/sys/remote"
	"evt/internal/watch/farfollow"
	"evt/internal/watch/follow"
	"evt/internal/watch/poll"
	"evt/internal/watch/subject"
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
	Login *bool     `hidden:"" negatable:"" help:"With --on, use your login shell's environment there; the default for an ssh host."`
}

func (f *jobPlaceFlags) applyTo(run *state.Run) error {
	run.Cwd = f.Cwd
	submits := slurm.Submits(run.Command)
	switch {
	case f.On == nil && f.Login != nil:
		return errors.New("--login and --no-login are for a job on another machine, so they need --on")
	case f.On == nil && f.Grace != nil && !submits:
		return errors.New("--grace is for the link to another machine, so it needs --on; to give a job time to end, use evt stop --grace")
	case f.On == nil && !submits:
		return nil
	}
	if err := slurm.CheckRules(run.Command, run.Rules); err != nil {
		return err
	}
	run.Link = &state.Link{Grace: defaultLinkGrace, InSandbox: host.InSandbox()}
	override(&run.Link.Grace, f.Grace)
	// A sandbox ends only its keeper.
	run.Sandboxed = false
	if f.On == nil {
		return nil
	}
	run.Link.On = *f.On
	run.Link.Login = f.Login
	if _, err := remote.ParseLink(*f.On); err != nil {
		return err
	}
	if hasText(jobInput()) {
		// As `sh -s <script`, the job would do nothing and be DONE.
		return errors.New("a job on another machine gets no standard input; pass a script as -- sh -c \"$(cat FILE)\", or add </dev/null if the input is not meant for it")
	}
	return nil
}

// followPlaceFlags say where followed files and processes are.
type followPlaceFlags struct {
	On    *string   `placeholder:"HOST" help:"The files and pids are on this ssh host, or link."`
	Cwd   string    `hidden:"" placeholder:"DIR" help:"With --on, the folder of relative paths."`
	Grace *duration `hidden:"" placeholder:"TIME" help:"With --on, end as UNKNOWN when the link is lost this long (5m)."`
}

// subject returns followed, or the same on another machine, whose sources it then changes.
func (f *followPlaceFlags) subject(followed *follow.Subject, sources *state.Sources) (subject.Subject, error) {
	if f.On == nil {
		if f.Cwd != "" || f.Grace != nil {
			return nil, errors.New("--cwd and --grace are for files on another machine, so they need --on")
		}
		return followed, nil
	}
	link, err := remote.ParseLink(*f.On)
	if err != nil {
		return nil, err
	}
	sources.Files = followed.Paths
	sources.DoneFiles = followed.DoneFiles
	sources.Place = []string{*f.On, f.Cwd}
	far := &farfollow.Subject{Subject: followed, Link: link, Dir: f.Cwd, Grace: defaultLinkGrace}
	override(&far.Grace, f.Grace)
	return far, far.Check()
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
