package keeper

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"evt/emit"
	"evt/internal/record"
	"evt/internal/record/state"
)

// TestMain lets the test binary serve as its own keeper.
func TestMain(m *testing.M) {
	if IsKeeper(os.Args) {
		Main(os.Args)
		return
	}
	os.Exit(m.Run())
}

func startIn(t *testing.T, home string, rules state.Rules, argv ...string) (*Started, error) {
	t.Helper()
	t.Setenv("EVT_DIR", home)
	t.Setenv("TMPDIR", t.TempDir())
	request := Request{Job: state.Run{Command: argv, Rules: rules}, Approve: func(*record.Draft) error { return nil }}
	started, err := StartJob(record.Project{Root: "/srv/shop", Folder: t.TempDir()}, request)
	if err == nil {
		t.Cleanup(func() {
			started.Stop()
			<-started.Gone()
		})
	}
	return started, err
}

// finish returns the output that the keeper has sent, and the result with its first line.
func finish(t *testing.T, started *Started) (sent string, end *state.Verdict, line string) {
	t.Helper()
	for ended := false; !ended; {
		select {
		case text := <-started.News():
			sent += string(text)
		case <-started.Ended():
			ended = true
		}
	}
	status, err := started.Status()
	if err != nil || status.End == nil {
		t.Fatalf("got %+v, %v", status, err)
	}
	evidence, _ := started.Evidence(status.End)
	if len(evidence.Deciding) > 0 {
		line = evidence.Deciding[0].Text
	}
	return sent, status.End, line
}

func TestJobIsJudgedTheSameWithAndWithoutARecord(t *testing.T) {
	for home, wantSent := range map[string]string{filepath.Join(t.TempDir(), "evt"): "", "/dev/null/evt": "a\nFATAL\n"} {
		started, err := startIn(t, home, state.Rules{Failed: []string{"FATAL"}}, "printf", `a\nFATAL\n`)
		if err != nil {
			t.Fatal(err)
		}
		sent, end, line := finish(t, started)
		if sent != wantSent || end.Word != emit.Failed || line != "FATAL" {
			t.Errorf("in %s: the keeper sent %q, and ended with %+v at %q", home, sent, end, line)
		}
	}
}

func TestKeeperSaysWhenARunningJobHasAVerdict(t *testing.T) {
	rules := state.Rules{Done: []string{"ready"}}
	started, err := startIn(t, filepath.Join(t.TempDir(), "evt"), rules, "sh", "-c", "echo ready; exec sleep 600")
	if err != nil {
		t.Fatal(err)
	}
	for status := (record.Status{}); status.Find(state.Ready) == nil; {
		select {
		case <-started.Saved():
		case <-time.After(time.Minute):
			t.Fatalf("the keeper said nothing after %+v", status)
		}
		status, err = started.Status()
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestUnreadNudgesLeaveRoomForTheLastFrame(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	// Together they are more than any pipe holds, so a write that waits would hang.
	const nudges = 250_000
	frames := &frameWriter{out: writer}
	for range nudges {
		frames.nudge()
	}
	frames.send(Exited, nil)
	_ = writer.Close()

	handle := &Handle{frames: reader}
	var kinds []FrameKind
	for frame, err := handle.Next(); err == nil; frame, err = handle.Next() {
		kinds = append(kinds, frame.Kind)
	}
	if got := slices.Compact(kinds); !slices.Equal(got, []FrameKind{savedStatus, Exited}) {
		t.Errorf("got frames of the kinds %v", got)
	}
}

func TestArgumentsArriveUnchanged(t *testing.T) {
	const odd = "not UTF-8: \xff\n"
	started, err := startIn(t, "/dev/null/evt", state.Rules{}, "printf", "%s", odd)
	if err != nil {
		t.Fatal(err)
	}
	if sent, _, _ := finish(t, started); sent != odd {
		t.Errorf("got %q", sent)
	}
}

func TestJobThatCannotStartLeavesNoRecord(t *testing.T) {
	_, err := startIn(t, filepath.Join(t.TempDir(), "evt"), state.Rules{}, "no-such-program")
	entries, listErr := record.Everywhere.List()
	if !errors.As(err, new(LaunchError)) || listErr != nil || len(entries) > 0 {
		t.Errorf("got %v, and then %+v, %v", err, entries, listErr)
	}
}
