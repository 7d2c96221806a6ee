package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	logSize = 256 << 20
	seven   = `ERROR|Traceback|FATAL|panic:|Killed|Segmentation|OutOfMemory`
	// exact makes evt print just what grep would.
	exact = "--no-limits --no-traces --quiet-eof"
)

// A timing is the median wall time of a shell command, and its output.
type timing struct {
	time.Duration
	output []byte
}

func (t timing) String() string { return fmt.Sprintf("%.0f ms", t.Seconds()*1000) }

func (t timing) over(peer timing) float64 { return t.Seconds() / peer.Seconds() }

// race runs commands in turn, so that each meets the same machine. Output goes
// to a file because grep stops at the first match when it goes to /dev/null.
func race(rounds int, commands ...string) []timing {
	samples, results := make([][]time.Duration, len(commands)), make([]timing, len(commands))
	for range rounds {
		for i, command := range commands {
			_ = os.Remove("output")
			cmd := exec.Command("sh", "-c", command+" >output")
			cmd.Env, cmd.Stderr = append(os.Environ(), "LC_ALL=C"), os.Stderr
			start := time.Now()
			if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == 2 || cmd.ProcessState.ExitCode() > 3 {
				panic(fmt.Sprint(command, ": ", err))
			}
			samples[i] = append(samples[i], time.Since(start))
			results[i].output = must(os.ReadFile("output"))
		}
	}
	for i := range results {
		slices.Sort(samples[i])
		results[i].Duration = samples[i][rounds/2]
	}
	return results
}

var colour = regexp.MustCompile("\x1b\\[[0-9;]*m")

func mustAgree(work string, evt timing, peers ...timing) {
	for _, peer := range peers {
		if len(evt.output) == 0 || !bytes.Equal(evt.output, peer.output) && !bytes.Equal(evt.output, colour.ReplaceAll(peer.output, nil)) {
			panic(work + ": the selected lines differ")
		}
	}
}

// compare prints a row, and returns evt's time over ripgrep's.
func compare(work, flags, file string, piped bool) float64 {
	feed := func(command, direct string) string {
		if piped {
			return "cat " + file + " | " + command
		}
		return "exec " + command + " " + direct + file
	}
	t := race(21, feed("evt "+exact+" "+flags, "<"), feed("rg -a "+flags, ""), feed("evt-portable "+exact+" "+flags, "<"))
	grep := race(1, feed("grep -aE "+flags, ""))[0]
	mustAgree(work, t[0], t[1], t[2], grep)
	row(work, fmt.Sprint(bytes.Count(t[0].output, []byte{'\n'})), t[0].String(), t[1].String(),
		fmt.Sprintf("**%.2f**", t[0].over(t[1])), fmt.Sprintf("%.2f", t[2].over(t[1])), fmt.Sprintf("%.2f", grep.over(t[1])))
	return t[0].over(t[1])
}

func speed() {
	writeLog("plain.log", logSize, english, false)
	writeLog("coloured.log", logSize, english, true)
	writeLog("foreign.log", logSize, foreign, false)
	version, _, _ := strings.Cut(string(must(exec.Command("rg", "--version").Output())), "\n")
	fmt.Printf("%s; cat reads a file in %s\n", version, race(11, "cat plain.log >/dev/null; :")[0])

	sevenFlag := "-e '" + seven + "'"
	header("Work", "Lines", "evt", "ripgrep", "evt ÷ ripgrep", "portable ÷ ripgrep", "grep ÷ ripgrep")
	product := compare("one literal", "-e Traceback", "plain.log", false) *
		compare("seven literals", sevenFlag, "plain.log", false) *
		compare("the same with `-i`", "-i "+sevenFlag, "plain.log", false) *
		compare("`[0-9]+ .*loss=nan`", "-e '[0-9]+ .*loss=nan'", "plain.log", false) *
		compare("`[A-Z]{3}[0-9]{5}[A-Z]{2}`", "-e '[A-Z]{3}[0-9]{5}[A-Z]{2}'", "plain.log", false)
	row("geometric mean of these five", "", "", "", fmt.Sprintf("**%.2f**", math.Pow(product, 0.2)), "", "")
	compare("seven literals through a pipe", sevenFlag, "plain.log", true)
	compare("seven literals, every line coloured", sevenFlag, "coloured.log", false)
	compare("seven literals, non-ASCII text", sevenFlag, "foreign.log", false)
	compare("no literal, non-ASCII text", "-e '[A-Z]{3}[0-9]{5}[A-Z]{2}'", "foreign.log", false)
	compare("every line matches", "-e 2026", "plain.log", false)

	header("Other flags, beside ripgrep on seven literals", "evt", "evt ÷ ripgrep")
	for _, other := range [][2]string{
		{"default limits", sevenFlag},
		{"`--crashes` too", sevenFlag + " --crashes"},
		{"`--done`, `--failed` and `--exclude` too", sevenFlag + " --done ALL_DONE --failed WORKERS_DEAD --exclude locked --quiet-eof"},
		{"every line matches, default limits", "-e 2026"},
	} {
		t := race(7, "exec evt "+other[1]+" <plain.log", "exec rg -a "+sevenFlag+" plain.log")
		row(other[0], t[0].String(), fmt.Sprintf("%.2f", t[0].over(t[1])))
	}

	header("Input through a pipe", "Time", "Peak memory")
	for _, copies := range []int{1, 10} {
		producer := "cat " + strings.Repeat("plain.log ", copies)
		flags := append(strings.Fields(exact), "-e", seven)
		row(fmt.Sprint(copies*logSize>>20, " MiB"), race(5, producer+"| evt "+exact+" "+sevenFlag)[0].String(), peakMemory(producer, flags...))
	}

	start := race(301, "exec evt "+sevenFlag+" </dev/null", "exec rg "+sevenFlag+" /dev/null", "exec /bin/true")
	fmt.Printf("\nStart-up, less that of /bin/true: evt %.1f ms, ripgrep %.1f ms\n",
		(start[0].Duration-start[2].Duration).Seconds()*1000, (start[1].Duration-start[2].Duration).Seconds()*1000)
}
