package slurm

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"evt/internal/sys/remote"
)

// RunsStep reports a command whose program is srun.
func RunsStep(command []string) bool {
	_, runsIt := arguments(command, "srun")
	return runsIt
}

// SignalStep sends a signal to the tasks of the srun that has a pid, and reports whether it has. srun
// itself would turn TERM into KILL. One that is still in the queue has no tasks.
func SignalStep(runner *remote.Runner, command []string, pid int, signal unix.Signal, beforeSignal func()) bool {
	c := cluster{runner: runner}
	c.folder, c.variables = settingsOf(command, "srun")
	// Within salloc or sbatch, srun makes no job of its own.
	here, err := c.run("sh", "-c", `echo "$(uname -n)" "$(id -u)" "$SLURM_JOB_ID"`)
	words := strings.Fields(here)
	if err != nil || len(words) < 2 {
		return false
	}
	machine, user, jobs := words[0], words[1], words[2:]
	listed, _ := c.ask("squeue", "--noheader", "--user="+user, "--states=RUNNING", "--Format=BatchFlag:|,JobID:")
	for line := range strings.Lines(listed) {
		if id, isInteractive := strings.CutPrefix(strings.TrimSpace(line), "0|"); isInteractive {
			jobs = append(jobs, id)
		}
	}
	for _, id := range jobs {
		steps, _ := c.ask("scontrol", "--oneliner", "show", "step", id)
		if step := stepOf(steps, machine, pid); step != "" {
			beforeSignal()
			return c.signal(signal, step) == nil
		}
	}
	return false
}

// stepOf finds in scontrol's list the step that an srun has started.
func stepOf(steps, machine string, pid int) string {
	short, _, _ := strings.Cut(machine, ".")
	isOurs := func(word string) bool {
		place, found := strings.CutPrefix(word, "SrunHost:Pid=")
		host, rest, _ := strings.Cut(place, ":")
		host, _, _ = strings.Cut(host, ".")
		return found && host == short && rest == fmt.Sprint(pid)
	}
	for line := range strings.Lines(steps) {
		if words := strings.Fields(line); slices.ContainsFunc(words, isOurs) {
			return strings.TrimPrefix(words[0], "StepId=")
		}
	}
	return ""
}
