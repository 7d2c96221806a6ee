package main

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// verdicts times a job's exit until evt has printed its verdict and ended, by the size of the output.
// With EVT_BEFORE set to another build of evt, it takes turns with that one.
func verdicts() {
	programs := []string{"evt"}
	columns := []string{"From the exit to the verdict", "Median"}
	if before := os.Getenv("EVT_BEFORE"); before != "" {
		programs = append(programs, before)
		columns = append(columns, "Before", "Ratio")
	}
	header(columns...)
	for _, size := range []int{16 << 10, 1 << 20, logSize} {
		writeLog("plain.log", size, english, false)
		for code, word := range []string{"DONE", "FAILED"} {
			times := medianAfterExit(programs, code)
			cells := []string{fmt.Sprintf("%s after %d KiB", word, size>>10)}
			for _, t := range times {
				cells = append(cells, t.Round(100*time.Microsecond).String())
			}
			if len(times) > 1 {
				cells = append(cells, fmt.Sprintf("%.2f", float64(times[0])/float64(times[1])))
			}
			row(cells...)
		}
	}
}

func medianAfterExit(programs []string, code int) (medians []time.Duration) {
	const rounds = 9
	const traceback = `printf 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: 1\n'`
	// The pause lets the keeper catch up with the output.
	script := fmt.Sprintf("cat plain.log; %s; sleep 0.3; date +%%s%%N >ended; exit %d", traceback, code)
	samples := make([][]time.Duration, len(programs))
	for range rounds {
		for i, program := range programs {
			check(os.RemoveAll(os.Getenv("EVT_DIR")))
			// The exit code is the verdict's.
			_ = exec.Command(program, "run", "--no-pty", "--", "sh", "-c", script).Run()
			ended := must(strconv.ParseInt(strings.TrimSpace(string(must(os.ReadFile("ended")))), 10, 64))
			samples[i] = append(samples[i], time.Since(time.Unix(0, ended)))
		}
	}
	for _, times := range samples {
		slices.Sort(times)
		medians = append(medians, times[rounds/2])
	}
	return medians
}
