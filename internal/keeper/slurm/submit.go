package slurm

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"evt/internal/record/state"
	"evt/internal/sys/proc"
	"evt/internal/sys/remote"
	"evt/internal/text/argv"
)

// arguments returns those of a program, if that is what a command runs with nothing but variables before it.
// So sh -c 'sbatch x' only submits.
func arguments(command []string, program string) (_ []string, runsIt bool) {
	if argv.Program(command) == "env" {
		command = command[1:]
	}
	_, command = argv.SplitAssignments(command)
	if argv.Program(command) != program {
		return nil, false
	}
	return command[1:], true
}

// Submits reports a command whose program is sbatch.
func Submits(command []string) bool {
	_, submits := arguments(command, "sbatch")
	return submits
}

// Parsable returns an sbatch command that prints only the job's id.
func Parsable(command []string) []string {
	rest, _ := arguments(command, "sbatch")
	return slices.Insert(slices.Clone(command), len(command)-len(rest), "--parsable")
}

// CheckRules refuses rules about output for an array, which is judged by its tasks' states.
func CheckRules(command []string, rules state.Rules) error {
	readsLines := rules.Stall > 0 || rules.HasDoneLines() || rules.HasFailedLines() || len(rules.Match)+len(rules.MatchIf) > 0
	if readsLines && submitsArray(command) {
		return errors.New("an array is judged by its tasks' states, so it takes no --stall, pattern or condition; to judge output, submit each task as a job")
	}
	return nil
}

// submitsArray reports an sbatch command with --array. One in the script shows only once it is submitted.
func submitsArray(command []string) bool {
	words, _ := arguments(command, "sbatch")
	mayBeValue := false
	for _, word := range words {
		isFlag := strings.HasPrefix(word, "-")
		if !isFlag && !mayBeValue {
			// This is the script, and the rest is its own.
			return false
		}
		if strings.HasPrefix(word, "--array") || strings.HasPrefix(word, "-a") {
			return true
		}
		mayBeValue = isFlag && !strings.Contains(word, "=")
	}
	return false
}

// A site's wrapper may drop --parsable.
var idLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(?:Submitted batch job )?(\d+)(?:(?:;| on cluster )([\w.-]+))?\n`)
})

// A submission is the run of sbatch, as an ordinary job behind the link. So it is started at most once.
type submission struct {
	*remote.Process
	// output is what sbatch has said, less the line with the id.
	output      string
	id, cluster string
	// end is its exit, or its vanishing.
	end    *proc.Event
	buffer [4096]byte
}

// settled is true as soon as the id has come: with --wait, sbatch stays for as long as the job.
func (s *submission) settled() bool { return s.id != "" || s.end != nil }

func (s *submission) advance() proc.Event {
	event := s.Next(s.buffer[:])
	switch event.Kind {
	case proc.WroteOutput:
		s.take(string(s.buffer[:event.N]))
	case proc.ProgramExited, proc.ProgramVanished:
		s.end = &event
	}
	return event
}

func (s *submission) take(text string) {
	s.output += text
	if found := idLine().FindStringSubmatch(s.output); found != nil && s.id == "" {
		s.id = found[1]
		s.cluster = found[2]
		s.output = idLine().ReplaceAllString(s.output, "")
	}
}

// tidy removes sbatch's folder. It ends an sbatch --wait, which does not end the job.
func (s *submission) tidy() error {
	// A site's wrapper may have more to do after it has printed the id.
	const exitTime = time.Second
	for began := time.Now(); s.end == nil && time.Since(began) < exitTime; {
		s.advance()
	}
	if s.end == nil {
		s.Stop(proc.StopPlan{}, nil)
	}
	return s.Remove()
}

// doubt says why a submission that has ended with no id may have gone through. It is nil if sbatch's own result stands.
func (s *submission) doubt() error {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(s.output, phrase) })
	}
	// This is the output of --help, --usage, --version and --test-only.
	onlyInforms := says("Usage: sbatch", " to start at ") || regexp.MustCompile(`^slurm\S* \d`).MatchString(s.output)
	answerLost := says("timed out", "send failure", "receive failure", "Zero Bytes", "Unexpected message", "Connection reset")
	var why error
	switch code := s.end.Status.Code; {
	case s.end.Kind == proc.ProgramVanished:
		why = s.end.Err
	case code == 0 && !onlyInforms:
		why = errors.New("sbatch printed no job id, as with -Q")
	case code != 0 && answerLost:
		why = errors.New("sbatch got no answer from Slurm")
	case code > 128 && code != 255:
		why = fmt.Errorf("sbatch was killed (exit %d)", code)
	default:
		return nil
	}
	return fmt.Errorf("the job may or may not have been submitted, so look at squeue before you submit it again: %w", why)
}
