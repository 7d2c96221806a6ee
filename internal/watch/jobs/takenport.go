package jobs

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"evt/emit"
	"evt/internal/keeper"
	"evt/internal/text/rules"
	"evt/internal/watch/subject"
)

var (
	portIsTaken = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)address (already )?in use|port .*in use|port is already allocated`)
	})
	// portInLine passes over the 98 of "[Errno 98]", and over a time of day.
	portInLine    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:(?i:port):? |:|', )(\d{3,5}|80)\b`) })
	portInCommand = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[ =:](\d{4,5}|80|443)\b`) })
)

// portHolders names who has the port, for a job whose cause is that its port is taken.
func (s *Subject) portHolders(outcome subject.Outcome) (details []string) {
	if outcome.Word == emit.Done || s.Job.Link != nil {
		return nil
	}
	var lines []string
	for _, l := range slices.Concat(outcome.Deciding, outcome.Evidence) {
		if mayTellOfPort(l.Text) && portIsTaken().Match(l.Text) {
			lines = append(lines, string(l.Text))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	// The run's rules were parsed when it started.
	checks, _ := rules.Checks(s.Job.Rules)
	for _, port := range wantedPorts(lines, checks.LoopbackPorts(), s.Job.Command) {
		told := slices.ContainsFunc(outcome.Details, func(detail string) bool { return strings.HasPrefix(detail, "port "+strconv.Itoa(port)+" is ") })
		if holder := keeper.DescribeHolder(port); holder != "" && !told {
			details = append(details, holder)
		}
	}
	return details
}

// mayTellOfPort spares most verdicts the compiling of patterns.
func mayTellOfPort(text []byte) bool {
	return bytes.Contains(text, []byte("in use")) || bytes.Contains(text, []byte("allocated"))
}

// wantedPorts returns those that the lines name. Python's error names none, so the checks or the command have to.
func wantedPorts(lines []string, checked []int, command []string) []int {
	if named := portsIn(strings.Join(lines, "\n"), portInLine()); len(named) > 0 {
		return named
	}
	if len(checked) > 0 {
		return checked
	}
	return portsIn(strings.Join(command, " "), portInCommand())
}

func portsIn(text string, pattern *regexp.Regexp) (ports []int) {
	const most = 3
	for _, found := range pattern.FindAllStringSubmatch(text, -1) {
		if port, _ := strconv.Atoi(found[1]); !slices.Contains(ports, port) && len(ports) < most {
			ports = append(ports, port)
		}
	}
	return ports
}
