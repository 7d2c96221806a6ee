package watch_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"evt/internal/agent/hostmodel"
)

// arrivals makes bursts, trickles and pauses of awkward lines. Each line that
// the watch selects has ERROR and a number of its own.
func arrivals(random *rand.Rand) (steps []step) {
	fillers := []string{"x", "é", "😀", `"`, "\t", "\xff ", "<event>", "word "}
	pauses := []time.Duration{0, ms, 90 * ms, 199 * ms, 201 * ms, 499 * ms, time.Second, 2500 * ms, 20 * time.Second, 70 * time.Second}
	number := 0
	for range 1 + random.IntN(4) {
		longest := 1 + random.IntN(len(pauses))
		most := 1 << random.IntN(6)
		widest := 1 << random.IntN(11)
		for range random.IntN(400 / (4 + most)) {
			var burst []string
			for range 1 + random.IntN(most) {
				number++
				filler := strings.Repeat(fillers[random.IntN(len(fillers))], random.IntN(widest))
				burst = append(burst, fmt.Sprintf("%s%s ERROR#%d; %s", []string{"", "DONE: ", "(… "}[random.IntN(3)], filler[:random.IntN(len(filler)+1)], number, filler), "calm")
			}
			steps = append(steps, lines(pauses[random.IntN(longest)], burst...))
		}
	}
	last := step{after: pauses[random.IntN(7)]}
	switch random.IntN(3) {
	case 0:
		last.ends = true
	case 1:
		last.signal = unix.SIGTERM
	default:
		last = lines(last.after, "READY")
	}
	return append(steps, last)
}

var (
	numbered = regexp.MustCompile(`ERROR#\d+;`)
	textNote = regexp.MustCompile(`(?m)^\(… (?:(\d+) more|whole) lines? in (.+)\)$`)
	verdicts = regexp.MustCompile(`(?m)^(DONE|ENDED|FAILED|UNKNOWN|FLOODED|EXPIRED|INTERRUPTED):|"exit":`)
)

// heldBack returns how many lines the output says it left out, and where they are.
func heldBack(t *testing.T, output string, isJSON bool) (count int, path string) {
	t.Helper()
	for line := range strings.Lines(output) {
		var object struct {
			Omitted int
			Saved   string
		}
		if isJSON {
			if err := json.Unmarshal([]byte(line), &object); err != nil {
				t.Fatalf("%v in %q", err, line)
			}
		} else if note := textNote.FindStringSubmatch(line); note != nil {
			object.Omitted, _ = strconv.Atoi(note[1])
			object.Saved = note[2]
		}
		count += object.Omitted
		if object.Saved != "" {
			path = object.Saved
		}
	}
	return count, path
}

func TestNoHostEverCutsDropsOrStopsDefaultOutput(t *testing.T) {
	for seed := range uint64(48) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			config := filter()
			config.Format.JSON = seed%2 == 1
			if seed%4 >= 2 {
				config = awaiting(config)
				config.timeout = 0
			}
			steps := arrivals(rand.New(rand.NewPCG(seed, 7)))
			o := play(t, config, steps...)
			for _, host := range hostmodel.Hosts {
				if got := host.Deliver(o.Writes); got.Cut > 0 || got.Dropped > 0 || got.Stopped {
					t.Errorf("%s: %d cut, %d dropped, stopped %v", host.Name, got.Cut, got.Dropped, got.Stopped)
				}
			}
			checkByteBudget(t, o.Writes)
			if n := len(verdicts.FindAllString(o.Text(), -1)); n != 1 {
				t.Errorf("%d verdicts", n)
			}
			checkAccounts(t, o, config.Format.JSON)
		})
	}
}

func checkByteBudget(t *testing.T, writes []hostmodel.Write) {
	t.Helper()
	for i, first := range writes {
		size := 0
		for _, w := range writes[i:] {
			if w.At-first.At < 500*ms {
				size += len(w.Text)
			}
		}
		if size > 2800 {
			t.Errorf("%d bytes within 500 ms of %v", size, first.At)
		}
	}
}

// checkAccounts holds that shown + counted = selected, and that what is not shown is saved.
func checkAccounts(t *testing.T, o played, isJSON bool) {
	t.Helper()
	selected := numbered.FindAllString(strings.Join(o.given, ""), -1)
	shown := numbered.FindAllString(o.Text(), -1)
	counted, path := heldBack(t, o.Text(), isJSON)
	// A cut keeps the match, if not the number. UNKNOWN also quotes lines as evidence.
	if n := strings.Count(o.Text(), "ERROR"); o.Exit != 3 && n+counted != len(selected) {
		t.Errorf("%d shown + %d counted, but %d selected", n, counted, len(selected))
	}
	saved, _ := os.ReadFile(path)
	found := map[string]bool{}
	for _, id := range append(shown, numbered.FindAllString(string(saved), -1)...) {
		found[id] = true
	}
	for _, id := range selected {
		if !found[id] {
			t.Fatalf("%s is neither shown nor saved", id)
		}
	}
}
