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

// exitLatency times a job's exit until wait has printed its verdict.
func exitLatency(code int) (times []time.Duration) {
	for i := range 21 {
		name := fmt.Sprint("exit", code, "-", i)
		shell(fmt.Sprintf(`evt run -d --name %s -- sh -c 'seq 50; echo KeyError: 1; sleep 0.3; date +%%s%%N >ended; exit %d'`, name, code))
		wait := exec.Command("evt", "wait", name)
		output := must(wait.StdoutPipe())
		check(wait.Start())
		must(output.Read(make([]byte, 1)))
		now := time.Now()
		_ = wait.Wait()
		times = append(times, now.Sub(time.Unix(0, must(strconv.ParseInt(strings.TrimSpace(string(must(os.ReadFile("ended")))), 10, 64)))))
	}
	return times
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

	shell(`evt run -d --name idle -- sh -c 'echo $PPID >keeper; exec sleep 60'; sleep 2`)
	keeper := fmt.Sprintf("/proc/%s/status", strings.TrimSpace(string(must(os.ReadFile("keeper")))))
	fmt.Printf("\nAn idle keeper: %s\n", mebibytes(statusField(keeper, "VmRSS")))
	shell(`evt stop idle; for i in $(seq 957); do evt run true; done`)
	listing := race(21, "exec evt jobs")[0]
	fmt.Printf("evt jobs with %d records: %s\n", strings.Count(string(listing.output), "\n")-1, listing)
}
