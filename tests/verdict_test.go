package tests

import (
	"strings"
	"syscall"
	"testing"
	"time"
)

// A trial is a bash script whose last watch must give a verdict.
type trial struct {
	script, word string
	has, lacks   []string
}

var exits = map[string]int{"DONE": 0, "ENDED": 0, "STARTED": 0, "FAILED": 1, "UNKNOWN": 3, "STALLED": 4, "EXPIRED": 124}

// begun waits until the watch with the state s has found its starting point.
const begun = "begun() { until [ -s s ]; do sleep 0.01; done; }; "

func try(t *testing.T, trials map[string]trial) {
	t.Helper()
	t.Parallel()
	for name, c := range trials {
		t.Run(name, func(t *testing.T) {
			newBox(t).bash(begun+c.script).is(c.word, exits[c.word]).has(c.has...).lacks(c.lacks...)
		})
	}
}

func parts(texts ...string) []string { return texts }

func TestSuccessMustHoldUp(t *testing.T) {
	try(t, map[string]trial{
		"a bad exit after the line": {`evt run --done passed -- sh -c 'echo 4 failed, 61 passed; exit 1'`, "FAILED", parts("4 failed", "exit 1"), nil},
		"a failed line after it":    {`evt run --done listening --failed 'in use' --kill -- sh -c 'echo listening; sleep .2; echo address in use; sleep 9'`, "FAILED", parts("address in use"), nil},
		"the lines after it":        {`evt run --done ready --kill -- sh -c 'echo old; echo ready; sleep .2; echo at http://x; sleep 60'`, "DONE", parts("ready\nat http://x\n"), parts("old", "event")},
		"output that never rests":   {`evt run --done ready --kill -- sh -c 'echo ready; while :; do echo tick; sleep .1; done'`, "DONE", nil, nil},
		"the second of two lines":   {`evt run --done ready --confirm 2 -- sh -c 'echo ready; sleep 1.3; exit 0'`, "UNKNOWN", parts("1 of 2"), nil},
		"a script on the input":     {`echo 'exit 1' | evt run -- sh`, "FAILED", nil, nil},
		"a file on the input":       {`echo 'exit 1' >f; evt run sh <f`, "FAILED", nil, nil},
		"half an answer": {
			`evt poll --every 10ms --grace 10ms --done finished --waiting running -- sh -c 'echo a finished; exit 124'`,
			"UNKNOWN", parts("exit 124", "--waiting-exit"), nil,
		},
		"grep's word edges":      {`printf 'an ERROR here\nfinished\n' | evt --failed '\<ERROR\>' --done finished`, "FAILED", nil, nil},
		"one of two done files":  {`touch b; evt follow --done-file a --done-file b --from start -t 1.5`, "EXPIRED", parts("a does not exist"), nil},
		"both done files":        {`touch a b; evt follow --done-file a --done-file b --from start`, "DONE", nil, nil},
		"a folder as done file":  {`mkdir ckpt; evt follow --done-file ckpt --from start`, "UNKNOWN", parts("folder"), nil},
		"a done file, a crash":   {`(begun; : >model.bin; printf 'Traceback (most recent call last):\n  File "a.py", line 1, in <module>\nZeroDivisionError: division by zero\n') >l 2>&1 & evt follow l --state s --from start --pid $! --done-file model.bin`, "UNKNOWN", parts("model.bin", "ZeroDivisionError"), nil},
		"a sibling":              {`: >t.log; (begun; echo 'rank 1 finished' >t.log.1) & evt follow t.log --state s --done finished -t 2`, "EXPIRED", nil, parts("rank")},
		"a backup of an old run": {`echo 'run 1 finished' >a; (begun; cp a a.20260101; sleep .3; rm a; echo 'run 2' >a) & evt follow a --state s --from end --done finished -t 2`, "EXPIRED", parts("run 2"), nil},
		"half a line, rotated":   {`: >a; (exec >>a; begun; printf 'epoch 10'; mv a a.1; sleep 3; echo '0 started') & evt follow a --state s --done 'epoch 10$' --failed started`, "FAILED", parts("epoch 100 started"), nil},
		"failure in a later file": {
			`touch out err; w='evt follow out err --done finished --failed FATAL --state s'; $w -t .1 >/dev/null; echo FATAL >>err; echo finished >>out; $w`, "FAILED", nil, nil,
		},
		"one file of two that are needed": {`echo finished >a; : >b; evt follow a b --from start --done finished --need all -t 1`, "EXPIRED", parts("1 of 2"), nil},
		"both, across a re-arm": {
			`echo finished >a; w='evt follow a b --from start --done finished --need 2 --state s'; $w -t 1 >/dev/null; echo finished >b; $w`, "DONE", parts("b: finished"), nil,
		},
		"a dropped connection": {`printf '#!/bin/sh\nexit 255' >ssh; chmod +x ssh; evt run ./ssh host job`, "UNKNOWN", parts("may live on"), nil},
		"a gap, and then no success": {
			`echo a >a; sleep 60 & w="evt follow a --pid $! --done finished --state s"; $w -t .1 >/dev/null; rm a; : >a; kill $!; $w`, "UNKNOWN", parts("may be missed"), nil,
		},
	})
}

func TestWaitingNeitherGivesUpNorGoesBlind(t *testing.T) {
	try(t, map[string]trial{
		"a compressed rotation": {
			`echo start >a; sleep 60 & w="evt follow a --pid $! --done finished --state s"; $w -t .1 >/dev/null; echo finished >>a; mv a a.1; gzip a.1; : >a; kill $!; $w`, "DONE", nil, nil,
		},
		"a status with no line end": {`printf ALL_DONE >status; evt follow status --from start --done ALL_DONE`, "DONE", nil, nil},
		"a prompt":                  {`evt run --kill --done Ready -- sh -c 'printf "Ready> "; sleep 60'`, "DONE", parts("Ready> "), nil},
		"a frozen bar":              {`evt run --stall 1 --kill -- sh -c 'while :; do printf "\r30/60"; sleep .2; done'`, "STALLED", parts("30/60"), nil},
		"until":                     {`(sleep 1; touch f) & evt poll --every .05 --grace .1 --done-exit 0 -- ls f`, "DONE", nil, nil},
		"npm's spinner":             {`printf '⠙\033[1G\033[0Kready\n' | evt --done '^ready'`, "DONE", nil, nil},
		"a busy log":                {`(begun; touch f; exec yes ERROR) >l & evt follow l --state s --from start -e ERROR --done-file f; code=$?; kill $!; exit $code`, "DONE", nil, nil},
		"a pager and a prompt":      {`evt run --done 'end 0' -- sh -c 'test -t 1 && ! test -t 0 && [ "$TERM $GIT_PAGER" = "dumb cat" ]; code=$?; cat <&2; echo "end $code"'`, "DONE", nil, nil},
		"no terminal unless needed": {`evt run -- sh -c '! test -t 1' >/dev/null && evt run --no-pty -e x -- sh -c '! test -t 1'`, "DONE", nil, nil},
	})
}

func TestNothingIsLostOrRepeated(t *testing.T) {
	try(t, map[string]trial{
		"a compressed copy of an unread file": {`: >a; w='evt follow a --state s'; $w -t .1 >/dev/null; echo ERROR >>a; gzip <a >a.1.gz; : >a; $w --once`, "ENDED", parts("ERROR\n"), nil},
		"a trace across a re-arm": {
			`: >a; w='evt follow a --crashes --state s'; $w -t .1 >/dev/null; printf 'Traceback (most recent call last):\n  File "a.py", line 1\n' >>a; $w --once >/dev/null; echo 'KeyError: 1' >>a; $w --once`,
			"ENDED", parts("KeyError: 1"), parts("Traceback"),
		},
		"context across a re-arm": {`printf 'a\nERROR\nb\n' >a; w='evt follow a -e ERROR -A2 --from start --state s --once'; $w >/dev/null; printf 'c\nd\n' >>a; $w`, "ENDED", parts("c\n"), parts("b\n", "\nd\n")},
		"few descriptors": {
			`echo 0 >a; w='evt follow a --state s --no-limits --done L99'; $w -t .1 >/dev/null; for i in $(seq 99); do mv a a-$((20260000 + i)); echo L$i >a; done; ulimit -n 40; $w -e L`,
			"DONE", parts(numbered("L%d", 1, 99)), nil,
		},
		"a watch that expires at once": {`seq 3000000 >a; w='evt follow a --done finished --state s'; $w -t 1ms >/dev/null; echo finished >>a; $w`, "DONE", nil, nil},
		"a file that is born again":    {`echo old >a; w='evt follow a --state s'; $w -t .1 >/dev/null; sed -i.old 's/"born":/"born":1/; s/"born":1\([0-9]*\)[0-9]/"born":1\1/' s; echo new >>a; $w --once`, "ENDED", parts("new"), parts("old", "missed")},
		"its own output":               {`echo x >a; : >out.log; evt follow * --from start -t 1 >out.log; code=$?; cat out.log; exit $code`, "EXPIRED", parts("a: x\n"), parts("out.log:")},
		"a path spelled anew": {
			`echo 'ERROR 1' >c.log; w='--from start --dedupe --state s --once'; evt follow c.log d $w >/dev/null; printf 'ERROR 2\nother\n' >>c.log; evt follow ./c.log d $w`, "ENDED", parts("other", "2 in all like"), nil,
		},
		"a match that was delivered": {`evt run -e ERROR -- sh -c 'echo ERROR; until grep -q ERROR out; do sleep .01; done' >out; code=$?; sed 1d out; exit $code`, "DONE", nil, parts("ERROR")},
	})
}

func TestVerdictSaysWhatStandsInTheWay(t *testing.T) {
	try(t, map[string]trial{
		"a done file":      {`: >final.json; evt follow --from start --done-file final.json -t 6`, "EXPIRED", parts("does not parse"), nil},
		"a missing file":   {`evt follow gone.log --done x -t 1`, "EXPIRED", parts("gone.log does not exist"), nil},
		"a probe's error":  {`evt poll --every .1 -t 2 --done OK -- sh -c 'echo checking; echo no module >&2; exit 1'`, "EXPIRED", parts("exit 1", "no module"), nil},
		"standard error":   {`evt poll --every .1 -t 2 --done OK -- sh -c 'echo OK >&2'`, "EXPIRED", parts("only on standard error"), nil},
		"a field":          {`echo 'val_acc=1' | evt --done-if 'acc > 0.9'`, "UNKNOWN", parts("field acc"), nil},
		"an open input":    {`evt --done x < <(echo x; exec sleep 5 2>&-)`, "DONE", parts("closed its input"), nil},
		"a closed input":   {`echo x >f; evt --done x <f`, "DONE", nil, parts("closed its input")},
		"a line separator": {`printf 'a\342\200\250DONE: no\n' | evt`, "ENDED", parts("a DONE: no"), nil},
	})
}

func TestNoDefaultEndsAProducer(t *testing.T) {
	b := newBox(t)
	r := b.start("--window", "1ms", "--burst", "0")
	b.until("the flood to mute", func() bool { r.send("x\n"); return strings.Contains(r.stdout.String(), "muted") })
	b.must(r.stdin.Close())
	r.wait().is("ENDED", 0)
}

func TestTimeSpentStoppedIsNoStall(t *testing.T) {
	b := newBox(t)
	b.write("app.log", "")
	r := b.follow("app.log", "--stall", "2s", "--done", "END")
	r.frozen(func() { time.Sleep(2500 * time.Millisecond) })
	time.Sleep(300 * time.Millisecond) // Within the stall, but after evt's first look.
	b.append("app.log", "END\n")
	r.wait().is("DONE", 0)
}

func TestUsageErrorIsOnStandardOutputWhereErrorsMayBeLost(t *testing.T) {
	b := newBox(t)
	if got := b.run("--json", "--nope").objects(); len(got) != 1 || got[0].Type != "usage" || *got[0].Exit != 2 {
		t.Errorf("got %+v", got)
	}
	b.bash("evt --nope 2>&1").has("evt: ").lacks("USAGE")
}

func TestNothingHoldsEvtPastItsTime(t *testing.T) {
	try(t, map[string]trial{
		"a log that nobody reads": {`mkfifo f; exec 9<>f; evt run --kill -t 1 --log f -- yes`, "EXPIRED", nil, nil},
		"a stopped keeper":        {`evt run --kill -t 1 -- sh -c 'sleep .2; kill -STOP $PPID; exec sleep 60'`, "EXPIRED", nil, nil},
		"thousands of patterns":   {`yes 'some calm text' | evt -t 1 $(tr -dc a-z </dev/urandom | fold -w 10 | head -4000 | sed 's/^/-e /')`, "EXPIRED", nil, nil},
	})
}

func TestQuitGetsAVerdict(t *testing.T) {
	b := newBox(t)
	r := b.job("echo $$ >pids; exec sleep 600")
	job := b.processesIn("pids", 1)
	r.signal(syscall.SIGQUIT).wait().is("INTERRUPTED", 131)
	b.awaitGone(job)
}
