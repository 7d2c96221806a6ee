package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"evt/internal/agent/hostmodel"
)

// deadline stands for the host's: it kills what is still running.
const deadline = 75 * time.Second

// A scenario is a job, and two ways to watch it. The job writes job.log.
type scenario struct {
	name, job  string
	evt, shell string
	// succeeds is the truth; cause is what the reader needs to see.
	succeeds bool
	cause    string
	// endless marks a watch that awaits no verdict.
	endless bool
}

const (
	steps  = `steps() { for i in $(seq "$1"); do echo "step $i loss 0.$i"; sleep 0.5; done; }; `
	follow = `evt follow job.log --from start --pid "$PID" --done 'training complete'`
	// The pattern has every sign of success and failure that its author could think of.
	tail = `tail -n +1 -F job.log | grep --line-buffered -E 'training complete|Traceback|Error|ERROR|FAILED|Killed'`
	// remote fails as ssh does while the link is down.
	remote = `sh -c 'if [ -e down ]; then echo "ssh: connect to host gpu1: Connection refused" >&2; exit 255; fi
		if [ -e result ]; then echo ALL_DONE; elif kill -0 "$PID"; then echo RUNNING; else echo WORKERS_DEAD; fi'`
	outage = `sleep 5; touch down; sleep 8; rm down; sleep 5; touch result`
	poll   = "evt poll --every 2s --done ALL_DONE --failed WORKERS_DEAD -- " + remote
)

var scenarios = []scenario{
	{name: "clean run", job: steps + "steps 20; echo training complete", evt: follow, shell: tail, succeeds: true},
	{
		name: "crash with a traceback", evt: follow, shell: tail, cause: "shapes (8, 64) and (32, 10) not aligned",
		job: steps + `steps 10; while IFS= read -r line; do echo "$line"; sleep 0.02; done <"$CORPUS/python-ranks.log"`,
	},
	{name: "silent kill", job: steps + "steps 10; kill -9 $$", evt: follow, shell: tail},
	{
		name: "error storm, then a crash", evt: follow, shell: tail, cause: "No space left on device",
		job: `for i in $(seq 450); do seq 10 | sed "s/^/ERROR upload $i failed, part /"; sleep 0.1; done; echo "OSError: [Errno 28] No space left on device"`,
	},
	{
		name: "slow repeats, no verdict awaited", endless: true, cause: "db timeout",
		job: `for i in $(seq 22); do echo "ERROR db timeout after ${i}07 ms"; sleep 3; done`,
		evt: "evt follow job.log --from start --match ERROR --dedupe -t 70", shell: tail,
	},
	{
		name: "ssh outage; the loop trusts any result", job: outage, succeeds: true, evt: poll,
		shell: `while :; do case $(` + remote + `) in ALL_DONE) echo DONE; exit;; RUNNING) sleep 2;; *) echo FAILED; exit 1;; esac; done`,
	},
	{
		name: "ssh outage; the loop retries", job: outage, succeeds: true, evt: poll,
		shell: `while :; do case $(` + remote + `) in ALL_DONE) echo DONE; exit;; WORKERS_DEAD) echo FAILED; exit 1;; esac; sleep 2; done`,
	},
}

type recorder struct {
	start  time.Time
	writes []hostmodel.Write
}

func (r *recorder) Write(text []byte) (int, error) {
	r.writes = append(r.writes, hostmodel.Write{At: time.Since(r.start), Text: string(text)})
	return len(text), nil
}

// replay runs the job for real, and records what a watcher prints.
func (s scenario) replay(watcher string) hostmodel.Outcome {
	dir := must(os.MkdirTemp(".", "job"))
	start := func(script string, output *recorder, env ...string) *exec.Cmd {
		cmd := exec.Command("sh", "-c", script)
		cmd.Dir, cmd.Env, cmd.Stdout, cmd.SysProcAttr = dir, append(os.Environ(), env...), output, &syscall.SysProcAttr{Setpgid: true}
		check(cmd.Start())
		return cmd
	}
	check(os.WriteFile(filepath.Join(dir, "job.log"), nil, 0o600))
	job := start("exec >>job.log 2>&1; "+s.job, new(recorder), "CORPUS="+filepath.Join(root, "tests/testdata/corpus"))
	output := &recorder{start: time.Now()}
	watch := start(watcher, output, fmt.Sprint("PID=", job.Process.Pid))
	defer time.AfterFunc(deadline, func() { _ = syscall.Kill(-watch.Process.Pid, syscall.SIGKILL) }).Stop()
	// Failing is part of the scenario.
	_, _ = job.Wait(), watch.Wait()
	return hostmodel.Hosts[0].Deliver(output.writes)
}

// score reads the delivered text generously: any sign of failure after the last
// sign of success counts as a FAILED verdict.
func (s scenario) score(o hostmodel.Outcome) []string {
	var text string
	for _, event := range o.Events {
		text += event.Text + "\n"
	}
	last := func(signs ...string) (at int) {
		for _, sign := range signs {
			at = max(at, strings.LastIndex(text, sign)+1)
		}
		return at
	}
	success, failure := last("DONE", "training complete"), last("FAILED", "Traceback", "Error", "Killed")
	verdict, cause := "right", "–"
	switch {
	case s.endless:
		verdict = "–"
	case o.Stopped:
		verdict = "**none**: host stopped it"
	case success == failure:
		verdict = "**none**"
	case success > failure != s.succeeds:
		verdict = "**wrong**"
	}
	if s.cause != "" {
		cause = map[bool]string{true: "yes", false: "**no**"}[strings.Contains(text, s.cause)]
	}
	return []string{fmt.Sprint(len(o.Events)), fmt.Sprint(len(text)), verdict, cause}
}

func watches() {
	scores := make([][2][]string, len(scenarios))
	var all sync.WaitGroup
	for i, s := range scenarios {
		for side, watcher := range []string{s.evt, s.shell} {
			all.Go(func() { scores[i][side] = s.score(s.replay(watcher)) })
		}
	}
	all.Wait()
	header("Watch (evt / shell)", "Wake-ups", "Bytes", "Verdict", "Cause shown")
	for i, s := range scenarios {
		cells := []string{s.name}
		for column, evt := range scores[i][0] {
			cells = append(cells, strings.Replace(evt+" / "+scores[i][1][column], "– / –", "–", 1))
		}
		row(cells...)
	}
}
