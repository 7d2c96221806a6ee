package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"evt/emit"
	"evt/internal/agent/hook"
	"evt/internal/agent/host"
	"evt/internal/cli/manual"
	"evt/internal/keeper"
	"evt/internal/record"
	"evt/internal/watch/jobs"
	"evt/internal/watch/subject"
)

const (
	// namedWatchTimeout is the default of a watch that runs as a job, which no host's deadline limits.
	namedWatchTimeout = "24h"
	// beganVariable tells such a watch to write to beganFd once it would miss nothing.
	beganVariable = "EVT_TELL_BEGAN"
	beganFd       = 3
	beganPatience = 10 * time.Second
)

// nameFlags make a watch run as a job, whose program is evt with the rest of the command line.
type nameFlags struct {
	Name   *string `placeholder:"NAME" group:"As a job" help:"Run this watch as a named job, for up to 24h."`
	Detach bool    `short:"d" group:"As a job" help:"Start it as a job and return at once."`

	// covers has the ids of the jobs that the watch waits for, and implied those that its command line does not name.
	covers, implied []string
}

func (f *nameFlags) isJob() bool { return f.Name != nil || f.Detach }

// runAsJob is for a watch whose flags have been checked, and are those of g.
// If tellsBegan, the watch calls tellBegan, and STARTED waits for that.
func (f *nameFlags) runAsJob(g grammar, p *plan, tellsBegan bool) (int, error) {
	program, err := os.Executable()
	if err != nil {
		return 0, err
	}
	argv := []string{program, os.Args[1]}
	if p.flags.Valves.Timeout == nil && f.covers == nil {
		argv = append(argv, "-t", namedWatchTimeout)
	}
	takesProgram := commands[commandIndex(os.Args[1])].Takes == manual.Program
	argv = append(argv, withoutJobFlags(newParser(g), os.Args[2:], takesProgram)...)
	argv = append(argv, f.implied...)

	run := runFlags{Name: f.Name, Detach: f.Detach, NoPty: true, endless: !p.AwaitsVerdict, covers: f.covers}
	run.outputFlags = p.flags.outputFlags
	if p.options.Select.Reports() {
		// Each line that it prints is a match already, but for its verdict, which passes through.
		run.Select.Match = texts{"."}
		run.Select.Exclude = texts{verdictPattern()}
		run.Select.NoTraces = true
	}
	if tellsBegan {
		run.began, err = newBeganPipe()
		if err != nil {
			return 0, err
		}
	}
	return run.execute(argv)
}

// waitAsJob makes the wait for some jobs a job of its own, so that they cost one wake-up.
func (f *waitFlags) waitAsJob(found []*record.Job, p *plan) (int, error) {
	for _, j := range found {
		if f.Name != nil && j.Name == *f.Name {
			return 0, fmt.Errorf("--name %s is a job that it is to wait for; give the wait another name", j.Name)
		}
		f.covers = append(f.covers, j.ID)
	}
	if len(f.Names) == 0 {
		// With no name it would wait for itself too.
		f.implied = f.covers
	}
	if err := host.PassConversation(); err != nil {
		return 0, err
	}
	return f.runAsJob(f, p, false)
}

// verdictPattern matches only a verdict, since evt marks a log line that looks like one.
func verdictPattern() string {
	var words []string
	for _, m := range emit.Meanings {
		words = append(words, string(m.Word))
	}
	return "^(" + strings.Join(words, "|") + "): "
}

// withoutJobFlags leaves out what the job's own watch takes: --name, -d and --json.
func withoutJobFlags(parser *kong.Kong, args []string, takesProgram bool) (kept []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		isFlag := strings.HasPrefix(arg, "-") && arg != "-"
		if arg == "--" || !isFlag && takesProgram {
			return append(kept, args[i:]...)
		}
		words := []string{arg}
		if isFlag && valueFlag(parser, arg) != nil && i+1 < len(args) {
			i++
			words = append(words, args[i])
		}
		name, _, _ := strings.Cut(arg, "=")
		if isFlag && !strings.HasPrefix(arg, "--") {
			words[0] = withoutShortDetach(parser, arg)
		}
		if !slices.Contains([]string{"--name", "--detach", "--json"}, name) && (words[0] != "-" || arg == "-") {
			kept = append(kept, words...)
		}
	}
	return kept
}

// withoutShortDetach takes -d out of a cluster such as -di, but not out of the value in -edone.
func withoutShortDetach(parser *kong.Kong, cluster string) string {
	end := strings.IndexFunc(cluster[1:], func(short rune) bool { return valueFlag(parser, "-"+string(short)) != nil }) + 1
	if end == 0 {
		end = len(cluster)
	}
	return strings.ReplaceAll(cluster[:end], "d", "") + cluster[end:]
}

// A beganPipe holds STARTED back until the watch has begun. A line that is written right after it is then not missed.
type beganPipe struct{ reader, writer *os.File }

func newBeganPipe() (*beganPipe, error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	return &beganPipe{reader, writer}, os.Setenv(beganVariable, "1")
}

func (b *beganPipe) await(started *keeper.Started) {
	if b == nil {
		return
	}
	began := make(chan struct{})
	go func() {
		_, _ = b.reader.Read(make([]byte, 1))
		close(began)
	}()
	select {
	case <-began:
	case <-started.Ended():
	case <-time.After(beganPatience):
	}
}

// tellBegan is the other end of a beganPipe, if there is one.
func tellBegan() {
	if os.Getenv(beganVariable) != "" {
		pipe := os.NewFile(beganFd, "began")
		// Whoever started the watch may have gone.
		_, _ = pipe.Write([]byte{'\n'})
		_ = pipe.Close()
	}
}

// startedOutcome promises a wake-up only if this conversation's hook is known to be active,
// and the job has a verdict to come.
func startedOutcome(s *jobs.Subject) subject.Outcome {
	j := s.Job
	outcome := s.JustStarted()
	i := slices.Index(outcome.Details, "evt wait "+j.Handle())
	if advice := hook.Advice(); i >= 0 && !j.Endless && advice != "" {
		outcome.Details[i] = advice
	}
	return outcome
}
