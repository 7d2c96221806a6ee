package local

import (
	"os"
	"testing"
	"time"

	"evt/internal/sys/proc"
)

// burn uses CPU for a few ticks of the clock.
const burn = `bash -c 'for ((i = 0; i < 40000; i++)); do :; done'`

func TestASleepingJobUsesNoCPU(t *testing.T) {
	onSystems(t, func(t *testing.T, system proc.System) {
		j := startScript(t, system, `sleep 60 | cat; :`)
		j.until("two looks to be alike", func() bool {
			before := j.Activity()
			time.Sleep(50 * time.Millisecond)
			return j.Activity() == proc.Activity{Known: true, Count: 3, CPU: before.CPU}
		})
	})
}

func TestCPUIncludesProcessesThatHaveEnded(t *testing.T) {
	for name, script := range map[string]string{
		"a child":   burn + `; exec sleep 60`,
		"an orphan": `(` + burn + ` &); exec sleep 60`,
	} {
		t.Run(name, func(t *testing.T) {
			j := startScript(t, proc.Native(), script)
			// Activity is not asked while the process lives.
			j.until("the process to end", func() bool {
				members := j.tree.Look().Members
				return len(members) == 1 && members[0].Name == "sleep"
			})
			j.until("its time to count", func() bool { return j.Activity().CPU >= 10*time.Millisecond })
		})
	}
}

func TestCPUNeverFalls(t *testing.T) {
	var meter proc.CPUMeter
	sums := []time.Duration{5, 9, 2, 2, 3}
	for i, want := range []time.Duration{5, 9, 9, 9, 10} {
		if got := meter.Add(sums[i]); got != want {
			t.Errorf("look %d gives %d, want %d", i, got, want)
		}
	}
}

func TestActivityIsUnknownWithNoList(t *testing.T) {
	if activity := startScript(t, nothingShown, `exec sleep 60`).Activity(); activity.Known {
		t.Errorf("got %+v", activity)
	}
}

func TestAJobThatReadsItsInputWaitsForIt(t *testing.T) {
	if !proc.Native().ShowsFiles {
		t.Skip("this system does not show what a process reads")
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	j := startCommand(t, proc.Native(), Command{Argv: []string{"sh", "-c", "read answer; echo thanks; exec sleep 60"}, Input: reader})
	j.until("the job to wait for input", func() bool { return j.Activity().ReadsInput })
	if _, err := writer.WriteString("yes\n"); err != nil {
		t.Fatal(err)
	}
	j.awaitText("thanks")
	if j.Activity().ReadsInput {
		t.Error("it still waits for input")
	}
}
