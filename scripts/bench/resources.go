package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// statusField sums a field of /proc/PID/status over files that match pattern.
func statusField(pattern, name string) (sum int) {
	field := regexp.MustCompile(`(?m)^` + name + `:\s+(\d+)`)
	for _, path := range must(filepath.Glob(pattern)) {
		text, _ := os.ReadFile(path)
		if found := field.FindSubmatch(text); found != nil {
			sum += must(strconv.Atoi(string(found[1])))
		}
	}
	return sum
}

func mebibytes(kibibytes int) string { return fmt.Sprintf("%.1f MiB", float64(kibibytes)/1024) }

// peakMemory runs evt on a producer's output. It samples /proc, since rusage
// would count the memory of this process from before the exec.
func peakMemory(producer string, args ...string) string {
	source, evt := exec.Command("sh", "-c", producer), exec.Command("evt", args...)
	pipe := must(source.StdoutPipe())
	evt.Stdin = pipe
	check(source.Start())
	check(evt.Start())
	check(pipe.Close())
	peak := 0
	for status := fmt.Sprintf("/proc/%d/status", evt.Process.Pid); ; time.Sleep(2 * time.Millisecond) {
		now := statusField(status, "VmHWM")
		if now == 0 {
			break
		}
		peak = now
	}
	// Any verdict will do, and the producer may die of the closed pipe.
	_, _ = evt.Wait(), source.Wait()
	return mebibytes(peak)
}

func idle(what string, args ...string) {
	const span = 30 * time.Second
	evt := exec.Command("evt", args...)
	input, _ := must(evt.StdinPipe()), must(evt.StdoutPipe())
	check(evt.Start())
	must(input.Write([]byte("ERROR once\n")))
	time.Sleep(2 * time.Second)
	tasks := fmt.Sprintf("/proc/%d/task/*/", evt.Process.Pid)
	usage := func() (switches int, cpu time.Duration) {
		for _, path := range must(filepath.Glob(tasks + "schedstat")) {
			cpu += time.Duration(must(strconv.Atoi(strings.Fields(string(must(os.ReadFile(path))))[0])))
		}
		return statusField(tasks+"status", "voluntary_ctxt_switches"), cpu
	}
	switchesBefore, cpuBefore := usage()
	time.Sleep(span)
	switches, cpu := usage()
	row(what, mebibytes(statusField(fmt.Sprintf("/proc/%d/status", evt.Process.Pid), "VmRSS")),
		fmt.Sprint(switches-switchesBefore), fmt.Sprintf("%.3f%%", 100*(cpu-cpuBefore).Seconds()/span.Seconds()))
	check(evt.Process.Kill())
	_ = evt.Wait()
}

// latency times lines from their write to evt's output.
func latency(what, command, writeTo string, rounds int) {
	shell := exec.Command("sh", "-c", command)
	output := bufio.NewReader(must(shell.StdoutPipe()))
	check(shell.Start())
	file := must(os.OpenFile(writeTo, os.O_WRONLY|os.O_APPEND, 0))
	var times []time.Duration
	for i := range rounds {
		time.Sleep(time.Duration(300+i*73%400) * time.Millisecond)
		start := time.Now()
		must(file.WriteString("ERROR now\n"))
		must(output.ReadString('\n'))
		times = append(times, time.Since(start))
	}
	must(file.WriteString("STOP\n"))
	must(output.ReadString('\n'))
	// This line lets tail find that its reader has gone.
	time.Sleep(100 * time.Millisecond)
	must(file.WriteString("bye\n"))
	_ = shell.Wait()
	spread(what, times)
}

func resources() {
	check(os.Mkdir("far", 0o700))
	check(os.WriteFile("far/app.log", nil, 0o600))
	check(os.Link("far/app.log", "linked.log"))
	header("Idle for 30 s", "Resident", "Thread wake-ups", "CPU")
	idle("standard input", "-e", "ERROR")
	idle("`run`, without its keeper", "run", "--", "sleep", "600")
	idle("`wait --port`", "wait", "--port", "1")
	idle("`follow`", "follow", "far/app.log", "-e", "ERROR")
	idle("`follow --pid --state`", "follow", "far/app.log", "--pid", "1", "--state", "idle.evt")

	const flags = " -e ERROR --done STOP --burst 0 --flood 0"
	header("From a write to evt's output", "Median", "Worst")
	latency("`tail -F` into evt, default window", "tail -n0 -F far/app.log | evt"+flags, "far/app.log", 15)
	latency("`follow --window 0`", "evt follow far/app.log --from end --window 0"+flags, "far/app.log", 31)
	latency("the same with no notifications", "evt follow linked.log --from end --window 0"+flags, "far/app.log", 15)

	const longLine, flood = "head -c 500000000 /dev/zero | tr '\\0' x", "yes ERROR the same again"
	header("Input", "Peak memory")
	row("a 500 MB line, selected", peakMemory(longLine))
	row("the same, not selected", peakMemory(longLine, "-e", "ERROR"))
	row("the same, awaiting a verdict", peakMemory(longLine, "--done", "END"))
	row("the same, selected, `--no-limits`", peakMemory(longLine, "--no-limits"))
	row("20 s of a flood", peakMemory(flood, "-t", "20"))
	row("20 s of random lines, `--dedupe`", peakMemory("base64 /dev/urandom | tr -d 0-9", "--dedupe", "-t", "20"))
	row("10 s of a probe that never stops printing", peakMemory(":", "poll", "--changes", "-t", "10", "--", "seq", "inf"))
	writeLog("part.log", 5<<20, english, false)
	shell(`mkdir many; for i in $(seq 200); do cp part.log many/$i.log; done; (echo '['; yes '{"loss": NaN, "name": "abcdefghijklmnopqrstuvwxyz0123456789"},' | head -n 1700000; echo '1]') >big.json`)
	row("200 files of 5 MiB, awaiting a verdict", peakMemory(":", "follow", "many/*.log", "--from", "start", "--done", "END", "--stall", "2"))
	row("a done file of 100 MiB of JSON", peakMemory(":", "follow", "--done-file", "big.json", "--from", "start"))

	huge := must(os.Create("huge.log"))
	must(huge.WriteAt([]byte(strings.Repeat("an old line\n", 400_000)), 10<<30))
	check(huge.Close())
	start := race(21, "exec evt follow huge.log --pid 2147483647")
	fmt.Printf("\nA whole watch on a 10 GiB file from its end, with a look at its last lines: %s\n", start[0])
}
