package ready

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"evt/internal/sys/local"
	"evt/internal/sys/proc"
)

func TestACommandSaysWhyItDoesNotHold(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		command, obstacle string
		refused           bool
	}{
		{command: "true"},
		{command: "cat"},
		{command: "false", obstacle: "--ready false: exit 1"},
		{command: `printf 'one\n\033[31mno response\033[0m\r\n\n' >&2; exit 2`, obstacle: "--ready printf: exit 2: no response"},
		{command: "seq 100000; exit 3", obstacle: "--ready seq: exit 3: 100000"},
		{command: "PASSWORD='top secret' false", obstacle: "the --ready command: exit 1"},
		{command: "kill -KILL $$", obstacle: "--ready kill: exit 137"},
		{command: "kill -KILL 0", obstacle: "--ready kill: it was killed"},
		{command: "no-such-program 2>/dev/null", obstacle: "--ready no-such-program: exit 127", refused: true},
	} {
		check, err := Command(c.command, RunLocal)
		if err != nil {
			t.Fatal(err)
		}
		round := Checks{check}.Try(t.Context())
		if strings.Join(round.Obstacles, "") != c.obstacle || round.Refused != c.refused {
			t.Errorf("%s: got %+v, want %q", c.command, round, c.obstacle)
		}
	}
}

func TestACommandThatCanNeverRunIsRefused(t *testing.T) {
	t.Parallel()
	if _, err := Command(" ", RunLocal); err == nil {
		t.Error("a blank command is taken")
	}
	if err := CheckSyntax("curl 'secret"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("an open quote gives %v", err)
	}
	if err := CheckSyntax("exit 1 | cat"); err != nil {
		t.Error(err)
	}
}

func TestACommandLeavesNoProcess(t *testing.T) {
	t.Parallel()
	for name, ending := range map[string]string{"it exits": "exit 0", "time is up": "wait"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fifo := filepath.Join(t.TempDir(), "fifo")
			if err := syscall.Mkfifo(fifo, 0o600); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			ended := make(chan error)
			go func() { ended <- RunLocal(ctx, "trap '' TERM; exec 5>'"+fifo+"'; sleep 1000 & "+ending) }()
			held, err := os.Open(fifo)
			if err != nil {
				t.Fatal(err)
			}
			defer held.Close()
			if ending == "wait" {
				cancel()
			}
			if err := <-ended; (err != nil) != (ending == "wait") {
				t.Errorf("it ended with %v", err)
			}
			// The pipe ends only when sleep has gone.
			if n, _ := held.Read(make([]byte, 1)); n != 0 {
				t.Error("something wrote to the pipe")
			}
		})
	}
}

// It is not parallel, since the job's reaper takes every child of this process.
func TestACheckInAKeeperIsNoPartOfTheJob(t *testing.T) {
	job, err := local.Start(local.Command{Argv: []string{"sleep", "60"}}, proc.Native())
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for job.Next(make([]byte, 1)).Kind != proc.OutputClosed {
			continue
		}
	}()
	defer job.Stop(proc.StopPlan{}, nil)
	for range 10 {
		if err := RunLocal(t.Context(), "exit 7"); err == nil || err.Error() != "exit 7" {
			t.Errorf("exit 7 gives %v", err)
		}
	}
	before := job.Activity()
	if err := RunLocal(t.Context(), "i=0; while [ $i -lt 50000 ]; do i=$((i+1)); done"); err != nil {
		t.Errorf("the loop gives %v", err)
	}
	if after := job.Activity(); after.Count != 1 || after.CPU-before.CPU > 20*time.Millisecond {
		t.Errorf("the job went from %+v to %+v", before, after)
	}
}
