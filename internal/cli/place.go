package cli

import (
	"errors"
	"time"

	"evt/internal/remote"
	"evt/internal/subject/poll"
)

// placeFlags say where a program runs.
type placeFlags struct {
	// On is a pointer so that an empty value, as from an unset variable, does not mean this machine.
	On  *string `placeholder:"HOST" help:"Run it on this ssh host, or through a command such as 'docker exec -i box'."`
	Cwd string  `placeholder:"DIR" help:"Run it in this folder."`
}

func (f *placeFlags) probe(argv []string, timeout time.Duration) (poll.Probe, error) {
	if f.On == nil {
		if f.Cwd != "" {
			return nil, errors.New("--cwd needs --on")
		}
		return &poll.Command{Argv: argv, Timeout: timeout}, nil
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
