package slurm

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"evt/internal/record/state"
	"evt/internal/sys/proc"
)

func TestWhichCommandsSubmit(t *testing.T) {
	for line, want := range map[string]string{
		"sbatch x.sh":                      "sbatch --parsable x.sh",
		"env A=1 /opt/bin/sbatch -p gpu x": "env A=1 /opt/bin/sbatch --parsable -p gpu x",
		"sh -c sbatch":                     "",
		"man sbatch":                       "",
		"env":                              "",
	} {
		got := ""
		if command := strings.Fields(line); Submits(command) {
			got = strings.Join(Parsable(command), " ")
		}
		if got != want {
			t.Errorf("%s: got %q", line, got)
		}
	}
}

func TestRulesAboutOutputAreRefusedForAnArray(t *testing.T) {
	for line, refused := range map[string]bool{
		"sbatch --array=0-3 x.sh":   true,
		"sbatch -p gpu -a 0-3 x.sh": true,
		"sbatch -p gpu x.sh -a 1":   false,
		"sbatch --account=a x.sh":   false,
		"ls -a":                     false,
	} {
		if err := CheckRules(strings.Fields(line), state.Rules{Stall: time.Minute}); (err != nil) != refused {
			t.Errorf("%s: got %v", line, err)
		}
	}
}

func TestIDIsTakenFromAWholeLine(t *testing.T) {
	for output, want := range map[string][3]string{
		"4711\n":                         {"4711", "", ""},
		"sbatch: low on quota\n47;gpu\n": {"47", "gpu", "sbatch: low on quota\n"},
		"Submitted batch job 8\n":        {"8", "", ""},
		"47":                             {"", "", "47"},
		"3 nodes are down\n":             {"", "", "3 nodes are down\n"},
	} {
		s := new(submission)
		for _, b := range []byte(output) {
			s.take(string(b))
		}
		if got := [3]string{s.id, s.cluster, s.output}; got != want {
			t.Errorf("%q: got %q", output, got)
		}
	}
}

func TestSubmissionWithNoIDIsInDoubtUnlessSbatchRulesThatOut(t *testing.T) {
	for _, c := range []struct {
		output  string
		code    int
		inDoubt bool
	}{
		{"", 0, true},
		{"sbatch: low on quota\n", 0, true},
		{"slurm: low on quota\n", 0, true},
		{"slurm-wlm 22.05.8\n", 0, false},
		{"Usage: sbatch [OPTIONS(0)...]\n", 0, false},
		{"sbatch: Job 6 to start at 2027-01-02T10:00:00 using 1 processors\n", 0, false},
		{"sbatch: error: Batch job submission failed: Invalid partition name specified\n", 1, false},
		{"sbatch: error: Batch job submission failed: Unable to contact slurm controller (connect failure)\n", 1, false},
		{"sbatch: error: Batch job submission failed: Socket timed out on send/recv operation\n", 1, true},
		{"sbatch: unrecognized option '--gpu'\n", 255, false},
		{"", 137, true},
	} {
		s := &submission{output: c.output, end: &proc.Event{Kind: proc.ProgramExited, Status: proc.Status{Code: c.code}}}
		if doubt := s.doubt(); (doubt != nil) != c.inDoubt {
			t.Errorf("%q, exit %d: got %v", c.output, c.code, doubt)
		}
	}
	if s := (&submission{end: &proc.Event{Kind: proc.ProgramVanished, Err: errors.New("gone")}}); s.doubt() == nil {
		t.Error("an sbatch that has vanished is in no doubt")
	}
}

func TestResultOfAJob(t *testing.T) {
	const (
		goesOn    = "goes on"
		completed = "completed"
	)
	for name, c := range map[string]struct {
		// queues are squeue's answers in turn, and accounts is sacct's after the last.
		queues   []string
		accounts string
		size     int
		want     string
	}{
		"completed":                {queues: []string{"7|COMPLETED|0|100|101|n1|0|None"}, size: 1, want: completed},
		"wait status":              {queues: []string{"7|FAILED|768|100|101|n1|0|NonZeroExitCode"}, size: 1, want: "failed: exit 3"},
		"signal":                   {queues: []string{"7|FAILED|9|100|101|n1|0|None"}, size: 1, want: "killed by SIGKILL"},
		"time limit with code 0":   {queues: []string{""}, accounts: "7|TIMEOUT|0:0|100|101|n1", size: 1, want: "ended as TIMEOUT"},
		"out of memory":            {queues: []string{""}, accounts: "7|OUT_OF_MEMORY|0:125|100|101|n1", size: 1, want: "ended as OUT_OF_MEMORY"},
		"cancelled by someone":     {queues: []string{""}, accounts: "7|CANCELLED by 9|0:0|100|None|None assigned", size: 1, want: "ended as CANCELLED"},
		"unknown state":            {queues: []string{"7|STAGE_OUT|0|100|101|n1|0|None"}, size: 1, want: goesOn},
		"never satisfied":          {queues: []string{"7|PENDING|0|100|N/A||0|DependencyNeverSatisfied"}, size: 1, want: "held in the queue"},
		"requeued":                 {queues: []string{"7|NODE_FAIL|0|100|101|n1|0|None", "7|PENDING|0|102|N/A||1|BeginTime"}, accounts: "7|NODE_FAIL|0:0|100|101|n1", size: 1, want: goesOn},
		"older job of the same id": {queues: []string{""}, accounts: "7|COMPLETED|0:0|50|51|n1", size: 1, want: "has forgotten"},
		"accounting lags":          {queues: []string{""}, accounts: "7|RUNNING|0:0|100|101|n1", size: 1, want: "has forgotten"},
		"another job's row":        {queues: []string{"CLUSTER: gpu\n70|COMPLETED|0|100|101|n1|0|None"}, size: 1, want: "has forgotten"},
		"task forgotten meanwhile": {queues: []string{"7_0|FAILED|256|100|101|n1|0|None", "7_1|COMPLETED|0|100|102|n1|0|None"}, size: 2, want: "7_0 failed: exit 1, and 1 of 2 tasks"},
		"task from accounting":     {queues: []string{"7_1|COMPLETED|0|100|102|n1|0|None"}, accounts: "7_0|COMPLETED|0:0|100|101|n1", size: 2, want: completed},
		"task with no record":      {queues: []string{"7_1|COMPLETED|0|100|102|n1|0|None"}, size: 2, want: "have no record"},
		"size never seen":          {queues: []string{""}, accounts: "7_0|COMPLETED|0:0|100|101|n1", want: "did not see how many"},
		"heterogeneous":            {queues: []string{"7+0|COMPLETED|0|100|101|n1|0|None\n7+1|RUNNING|0|100|101|n2|0|None"}, size: 2, want: goesOn},
	} {
		var tasks roll
		for _, answer := range c.queues {
			tasks.takeQueue(parseQueue(answer, "7"))
		}
		tasks.takeAccounts(parseAccounts(c.accounts, "7"), 100)
		got := completed
		switch result := tasks.result("7", c.size); {
		case tasks.goesOn():
			got = goesOn
		case result.Unknown != nil:
			got = "unknown: " + strings.ReplaceAll(result.Unknown.Error(), completed, "")
		case result.Failure != "":
			got = strings.ReplaceAll(result.Failure, completed, "")
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestControllerIsAskedTwiceAMinuteAfterTheFirst(t *testing.T) {
	var asks []time.Duration
	for waited := time.Duration(0); waited < time.Hour; waited += askPause(waited) {
		asks = append(asks, waited)
	}
	asks = slices.DeleteFunc(asks, func(at time.Duration) bool { return at < time.Minute })
	for i := 2; i < len(asks); i++ {
		if asks[i]-asks[i-2] < time.Minute {
			t.Fatalf("it asks at %v", asks[i-2:i+1])
		}
	}
}

func TestStepIsFoundByItsSrun(t *testing.T) {
	const steps = "StepId=7.0 State=RUNNING SrunHost:Pid=login2:44 X=y\nStepId=7.1 State=RUNNING SrunHost:Pid=login1:44 X=y\n"
	if got := stepOf(steps, "login1.example.com", 44); got != "7.1" {
		t.Errorf("got %q", got)
	}
	if got := stepOf(steps, "login1", 4); got != "" {
		t.Errorf("got %q", got)
	}
}
