package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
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
// That file and the folder scratch are deleted before the clock starts.
func race(rounds int, commands ...string) []timing {
	samples, results := make([][]time.Duration, len(commands)), make([]timing, len(commands))
	for range rounds {
		for i, command := range commands {
			_ = os.Remove("output")
			_ = os.RemoveAll("scratch")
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

// compare prints a row. All tools read the file on standard input, or with piped from a pipe.
func compare(work, flags, file string, piped bool) {
	feed := func(command string) string {
		if piped {
			return "cat " + file + " | " + command
		}
		return "exec " + command + " <" + file
	}
	t := race(11, feed("evt "+exact+" "+flags), feed("rg -a "+flags), feed("evt-portable "+exact+" "+flags))
	mustAgree(work, t[0], t[1], t[2])
	row(work, fmt.Sprint(bytes.Count(t[0].output, []byte{'\n'})), t[0].String(), t[1].String(),
		fmt.Sprintf("**%.2f**", t[0].over(t[1])), fmt.Sprintf("%.2f", t[2].over(t[1])))
}

func randomWords(count int) (flags []string) {
	random := rand.New(rand.NewPCG(5, 6))
	for range count {
		word := make([]byte, 10)
		for i := range word {
			word[i] = byte('a' + random.IntN(26))
		}
		flags = append(flags, "-e", string(word))
	}
	return flags
}

func speed() {
	writeLog("plain.log", logSize, english, false)
	writeLog("coloured.log", logSize, english, true)
	writeLog("foreign.log", logSize, foreign, false)
	version, _, _ := strings.Cut(string(must(exec.Command("rg", "--version").Output())), "\n")
	fmt.Println(version)

	sevenFlag, words := "-e '"+seven+"'", append(randomWords(3999), "-e", "Segmentation")
	header("Rare matches", "Lines", "evt", "ripgrep", "evt ÷ ripgrep", "portable ÷ ripgrep")
	compare("one literal", "-e Traceback", "plain.log", false)
	compare("seven literals", sevenFlag, "plain.log", false)
	compare("the same with `-i`", "-i "+sevenFlag, "plain.log", false)
	compare("`[0-9]+ .*loss=nan`", "-e '[0-9]+ .*loss=nan'", "plain.log", false)
	compare("`[A-Z]{3}[0-9]{5}[A-Z]{2}`", "-e '[A-Z]{3}[0-9]{5}[A-Z]{2}'", "plain.log", false)
	compare("4,000 literals", strings.Join(words, " "), "plain.log", false)
	compare("seven literals through a pipe", sevenFlag, "plain.log", true)
	compare("seven literals, non-ASCII text", sevenFlag, "foreign.log", false)
	compare("seven literals, every line coloured", sevenFlag, "coloured.log", false)
	fmt.Printf("\nPeak memory with 4,000 literals: %s\n", peakMemory("cat plain.log", words...))

	storms("plain.log")

	shell(`printf 'Traceback (most recent call last):\n  File "a.py", line 1, in f\nKeyError: 1\n' >huge.log
		for i in 1 2 3 4; do grep -vE '` + seven + `|Fatal' plain.log; done >>huge.log`)
	why := race(3, "exec evt why huge.log")[0]
	fmt.Printf("`evt why` on 1 GiB: %.0f MB/s, %s; it finds the traceback at the top: %v\n",
		float64(must(os.Stat("huge.log")).Size())/1e6/why.Seconds(), peakMemory(":", "why", "huge.log"), bytes.Contains(why.output, []byte("KeyError: 1")))

	start := race(301, "exec evt "+sevenFlag+" </dev/null", "exec /bin/true")
	fmt.Printf("Start-up, less that of /bin/true: %.1f ms\n", (start[0].Duration-start[1].Duration).Seconds()*1000)
}

// storms times logs in which many lines match, as multiples of ripgrep's time.
func storms(file string) {
	header("Many matches", "Lines", "ripgrep", "`--no-limits --no-traces`", "`--no-limits`", "default limits")
	for _, c := range [][2]string{{"`-i 'error\\|warn'`", "-i -e 'error|warn'"}, {"every line", "-e ."}} {
		flags := " " + c[1] + " <" + file
		const fresh = "rm -rf evt-[0-9]*; exec "
		t := race(5, fresh+"rg -a"+flags, fresh+"evt "+exact+flags, fresh+"evt --no-limits"+flags, fresh+"evt"+flags)
		ratio := func(i int) string { return fmt.Sprintf("%.2f", t[i].over(t[0])) }
		row(c[0], fmt.Sprint(bytes.Count(t[1].output, []byte{'\n'})), t[0].String(), ratio(1), ratio(2), ratio(3))
	}
}
