package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

func shell(script string) { check(exec.Command("sh", "-c", script).Run()) }

func spread(what string, times []time.Duration) {
	slices.Sort(times)
	row(what, times[len(times)/2].Round(100*time.Microsecond).String(), times[len(times)-1].Round(100*time.Microsecond).String())
}

func exitLatency(code int) (times []time.Duration) {
	for i := range 21 {
		times = append(times, untilVerdict(fmt.Sprint("exit", code, "-", i), "", 300*time.Millisecond, code))
	}
	return times
}

// untilVerdict times the exit of a job, which is quiet for a while before that, until wait has printed its verdict.
func untilVerdict(name, flags string, quiet time.Duration, code int) time.Duration {
	script := fmt.Sprintf("seq 50; echo KeyError: 1; sleep %f; date +%%s%%N >ended; exit %d", quiet.Seconds(), code)
	shell(fmt.Sprintf("evt run -d --name %s %s -- sh -c '%s'", name, flags, script))
	wait := exec.Command("evt", "wait", name)
	output := must(wait.StdoutPipe())
	check(wait.Start())
	must(output.Read(make([]byte, 1)))
	now := time.Now()
	_ = wait.Wait()
	ended := must(strconv.ParseInt(strings.TrimSpace(string(must(os.ReadFile("ended")))), 10, 64))
	return now.Sub(time.Unix(0, ended))
}

// readiness times a port's opening, after each of some delays, until wait has exited.
func readiness(delays ...time.Duration) (times []time.Duration) {
	results := make(chan time.Duration)
	for _, delay := range delays {
		probe := must(net.Listen("tcp", "127.0.0.1:0"))
		address := probe.Addr().String()
		check(probe.Close())
		go func() {
			wait := exec.Command("evt", "wait", "--port", address)
			check(wait.Start())
			time.Sleep(delay)
			listener, opened := must(net.Listen("tcp", address)), time.Now()
			check(wait.Wait())
			results <- time.Since(opened)
			check(listener.Close())
		}()
	}
	for range delays {
		times = append(times, <-results)
	}
	return times
}

func timedSteps(first, step time.Duration, count int) (delays []time.Duration) {
	for i := range count {
		delays = append(delays, first+time.Duration(i)*step)
	}
	return delays
}

func jobs() {
	header("Until the verdict, from", "Median", "Worst")
	spread("a job's exit 0", exitLatency(0))
	spread("a job's exit 1, with its cause", exitLatency(1))
	spread("a port that opens in the first second", readiness(timedSteps(150*time.Millisecond, 90*time.Millisecond, 9)...))
	spread("a port that opens after 20 to 30 s", readiness(timedSteps(20*time.Second, 1100*time.Millisecond, 9)...))

	throughput()

	header("An idle keeper", "Resident", "Of that, not shared")
	idleKeeper("of a job that has printed nothing", "true")
	idleKeeper("of one with a pattern, after 256 MiB", "cat plain.log", "--failed", "'FATAL [0-9]'")

	shell(`rm -r "$EVT_DIR"; for i in $(seq 1000); do evt run -d -- echo "line $i"; done; sleep 2`)
	listing := race(21, "exec evt jobs")[0]
	fmt.Printf("\nevt jobs with %d records: %s\n", strings.Count(string(listing.output), "\n")-1, listing)
}

// throughput compares a job that prints as fast as it can with a plain pipe into a file.
func throughput() {
	writeLog("plain.log", logSize, english, false)
	flags := []string{"--no-pty", "--name job", "--no-pty --failed 'FATAL [0-9]'", "--no-pty --match 'FATAL [0-9]'", "--no-pty --failed-if 'loss > 1e9' --stall 1m"}
	commands := []string{"cat plain.log | cat"}
	for _, f := range flags {
		commands = append(commands, "EVT_DIR=scratch exec evt run "+f+" -- cat plain.log")
	}
	times := race(9, commands...)
	header("`evt run FLAGS -- cat LOG`, on 256 MiB", "Time", "÷ `cat LOG \\| cat >FILE`")
	for i, f := range flags {
		row("`"+f+"`", times[i+1].String(), fmt.Sprintf("%.2f", times[i+1].over(times[0])))
	}
}

// idleKeeper prints the size of a keeper whose job has run a command, and has then been silent for a while.
func idleKeeper(what, command string, flags ...string) {
	shell(fmt.Sprintf(`evt run -d --no-pty --name idle %s -- sh -c '%s; echo $PPID >keeper; exec sleep 60'; sleep 15`, strings.Join(flags, " "), command))
	defer shell("evt stop idle")
	pid := strings.TrimSpace(string(must(os.ReadFile("keeper"))))
	status := "/proc/" + pid + "/status"
	row(what, mebibytes(statusField(status, "VmRSS")), mebibytes(statusField(status, "RssAnon")))
}
