package judge

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"evt/batch"
	"evt/emit"
	"evt/internal/sys/proc"
	"evt/internal/text/spell"
)

// killedChild matches how shells, compilers and runtimes say that a child got KILL.
var killedChild = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\bKilled\b|SIGKILL|signal:? \(?(9|killed)\b|(?i:code|status|error):? (137|-9)\b`)
})

// memoryDetails says what a reader would look up about a job that was killed, or whose child was.
func (j *Judge) memoryDetails(end finding) []string {
	if !j.ending.exited || j.Stopping() || j.config.Keeper != nil {
		return nil
	}
	if end.Word == emit.Done && j.ending.status.Memory.Kills == 0 {
		// This is most jobs, whose lines need no search.
		return nil
	}
	saysKilled := func(l batch.Line) bool { return killedChild().Match(l.Text) }
	return describeMemory(j.ending.status, end.Word, slices.ContainsFunc(slices.Concat(end.deciding, end.evidence), saysKilled))
}

func describeMemory(status proc.Status, word emit.Word, saysKilled bool) (details []string) {
	memory := status.Memory
	wasKilled := status.Code == 128+int(unix.SIGKILL)
	concerns := wasKilled || saysKilled || memory.Kills > 0
	if word == emit.Done {
		// The kernel's count is the whole machine's, and a line may only quote a kill.
		concerns = saysKilled
	}
	if !concerns {
		return nil
	}
	if memory.Peak > 0 {
		details = append(details, "peak memory "+spellBytes(memory.Peak))
	}
	switch {
	case memory.Kills > 0:
		details = append(details, "the kernel counted "+spell.Count(memory.Kills, "kill")+" for lack of memory on this machine meanwhile")
	case memory.KillsKnown:
		details = append(details, "the kernel counted no kill for lack of memory meanwhile")
	case wasKilled:
		details = append(details, "out of memory is a common reason")
	}
	return details
}

func spellBytes(n int64) string {
	const mebibyte, gibibyte = 1 << 20, 1 << 30
	if n >= gibibyte {
		return fmt.Sprintf("%.1f GiB", float64(n)/gibibyte)
	}
	return fmt.Sprintf("%.0f MiB", float64(n)/mebibyte)
}
