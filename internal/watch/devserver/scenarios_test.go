package devserver

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"evt/internal/record/state"
	"evt/internal/sys/edits"
	"evt/internal/sys/ready"
	"evt/internal/text/rules"
	"evt/internal/text/scan"
)

// A server is a job on fake time. It was ready a minute before second 0.
type server struct {
	edits          []edits.Edit
	output         []piece
	probes         []change[*ready.Round]
	listeners      []change[bool]
	work           []change[bool]
	checks         []time.Time
	blind, unready bool
	startup        string
	// From parentFrom, unless that is zero, only the first process listens.
	parentFrom time.Time
}

type change[T bool | *ready.Round] struct {
	at time.Time
	to T
}

func latest[T bool | *ready.Round](changes []change[T], now time.Time) (last change[T]) {
	for _, c := range changes {
		if !c.at.After(now) {
			last = c
		}
	}
	return last
}

func at(seconds float64) time.Time {
	return time.Unix(1e9, 0).Add(time.Duration(seconds*1000) * time.Millisecond)
}

// An event is one thing that happens to a server, at some second.
type event func(*server)

func saves(second float64, path string) event {
	return func(s *server) { s.edits = slices.Insert(s.edits, 0, edits.Edit{Path: path, At: at(second)}) }
}

func prints(second float64, text string) event {
	return func(s *server) { s.output = append(s.output, piece{[]byte(text + "\n"), at(second)}) }
}

func gives(second float64, round *ready.Round) event {
	return func(s *server) { s.probes = append(s.probes, change[*ready.Round]{at(second), round}) }
}

func listens(second float64, does bool) event {
	return func(s *server) { s.listeners = append(s.listeners, change[bool]{at(second), does}) }
}

func works(from, to float64) event {
	return func(s *server) { s.work = append(s.work, change[bool]{at(from), true}, change[bool]{at(to), false}) }
}

func asks(second float64) event {
	return func(s *server) { s.checks = append(s.checks, at(second)) }
}

func all(events ...event) event {
	return func(s *server) {
		for _, e := range events {
			e(s)
		}
	}
}

func each(from, to, step float64, format string) event {
	return func(s *server) {
		for n, second := 0, from; second < to; n, second = n+1, second+step {
			prints(second, fmt.Sprintf(format, n))(s)
		}
	}
}

func dies(second float64) event     { return all(listens(second, false), gives(second, refused)) }
func restarts(second float64) event { return all(listens(second, true), gives(second, holds)) }

var (
	holds   = &ready.Round{Signs: "it answers"}
	page    = &ready.Round{Signs: "it answers", HTML: true}
	refused = &ready.Round{Obstacles: []string{"refused"}}
	gets500 = &ready.Round{Obstacles: []string{"HTTP 500"}, ServerError: true}
	hangs   *ready.Round
)

func traceback(file, message string) string {
	return fmt.Sprintf("Traceback (most recent call last):\n  File %q, line 3, in update\n    x()\nNameError: %s", file, message)
}

// check returns the answer as "SECONDS WORD: reason; details | lines", and leaves in last what the next check gets.
func (s *server) check(asked time.Time, last *state.LastCheck) string {
	options, _ := rules.Select(state.Rules{Failed: []string{"^BAD"}})
	question := Question{Asked: asked, Root: "/app", Blind: s.blind, Last: *last, WasReady: !s.unready, Rules: scan.NewRules(options)}
	question.Startup = []byte(s.startup)
	for _, edit := range s.edits {
		if !edit.At.After(asked) {
			question.Edits = append(question.Edits, edit)
		}
	}
	q := New(question)
	read := q.ReadFrom().Add(-time.Nanosecond)
	probing := false
	for now := asked; now.Sub(asked) < time.Hour; now = now.Add(50 * time.Millisecond) {
		for _, p := range s.output {
			if p.at.After(read) && !p.at.After(now) {
				q.Output(p.text, p.at)
			}
		}
		read = now
		if latest(s.work, now).to {
			q.Busy(now)
		}
		var started time.Time
		if listener := latest(s.listeners, now); listener.to {
			started = listener.at
		}
		if !s.parentFrom.IsZero() && now.After(s.parentFrom) {
			started = at(-60)
		}
		q.Listening(started)
		probing = probing || q.StartsProbe(now)
		if round := latest(s.probes, now).to; probing && round != nil {
			probing = false
			q.Probed(*round, now)
		}
		if answer, sure := q.Answer(now); sure {
			if answer.Memory != nil {
				*last = state.LastCheck{Asked: asked, Answered: now, Server: *answer.Memory}
			}
			return describe(answer, now.Sub(asked))
		}
	}
	return "no answer"
}

func describe(answer Answer, took time.Duration) string {
	text := fmt.Sprintf("%s %s: %s", took, answer.Word, strings.Join(append([]string{answer.Reason}, answer.Details...), "; "))
	for _, l := range answer.Evidence {
		text += " | " + string(l.Text)
	}
	return text
}

type scenario struct {
	events []event
	// want has the answers to the last checks. "…" is any text. No answer has lacks.
	want  []string
	lacks string
}

func list(texts ...string) []string { return texts }

func play(t *testing.T, scenarios map[string]scenario) {
	for name, c := range scenarios {
		t.Run(name, func(t *testing.T) {
			s := new(server)
			all(restarts(-60), all(c.events...))(s)
			slices.SortStableFunc(s.output, func(a, b piece) int { return a.at.Compare(b.at) })
			last := state.LastCheck{Asked: at(-61), Answered: at(-60)}
			var answers []string
			for _, asked := range s.checks {
				answers = append(answers, s.check(asked, &last))
			}
			for i, got := range answers[len(answers)-len(c.want):] {
				pattern := "^" + strings.ReplaceAll(regexp.QuoteMeta(c.want[i]), "…", ".*") + "$"
				if !regexp.MustCompile(pattern).MatchString(got) || strings.Contains(got, cmp.Or(c.lacks, "\x00")) {
					t.Errorf("want %s\n got %s", c.want[i], got)
				}
			}
		})
	}
}

var (
	edited  = all(saves(0, "a.py"), asks(0))
	noticed = prints(0.1, "/app/a.py changed, reloading.")
	// These are an earlier edit and its check, from which evt knows how the server reloads.
	reloadsInPlace = all(saves(-30, "a.py"), prints(-29.9, "page reload a.py"), asks(-30))
	restartsOnEdit = all(saves(-30, "a.py"), prints(-29.9, "a.py has changed"), restarts(-29), asks(-30))
	restartsMutely = all(saves(-30, "a.py"), restarts(-29), asks(-30))
)

func TestGoodEdits(t *testing.T) {
	logged := "2027-01-02 10:47:37 ERROR in the request\n" + traceback("a.py", "x")
	play(t, map[string]scenario{
		"no edit":             {events: []event{asks(0)}, want: list("500ms DONE: it answers")},
		"no reaction":         {events: []event{edited}, want: list("3s DONE: it answers, and has printed nothing since a.py changed")},
		"a check that's late": {events: []event{saves(-5, "a.py"), asks(0)}, want: list("500ms DONE: …")},
		"a restart":           {events: []event{edited, noticed, dies(0.1), restarts(0.3)}, want: list("1.1s DONE: reloaded, and it answers")},
		"a page": {
			events: []event{reloadsInPlace, edited, noticed, gives(0, page)},
			want:   list("1.1s DONE: reloaded, and it answers; the page was not run in a browser"),
		},
		"a slow start": {events: []event{edited, noticed, dies(0.1), works(0.1, 40), restarts(40)}, want: list("4…s DONE: reloaded…")},
		"a slow start that logs a harmless error": {
			events: []event{edited, noticed, dies(0.1), prints(1, "ERROR no cache"), restarts(10), func(s *server) { s.startup = "ERROR no cache\n" }},
			want:   list("…DONE: reloaded…"),
		},
		"a log of requests is no news": {
			events: []event{reloadsInPlace, edited, noticed, each(0, 60, 0.1, "GET /items/%d 200")}, want: list("1.…s DONE: …"),
		},
		"a browser's own requests are no errors": {
			events: []event{edited, prints(1, "ERROR Not Found: /favicon.ico\nError: ENOENT: no such file, open 'a.js.map'")},
			want:   list("…DONE: it answers, and has printed nothing…"),
		},
		"more output than is searched": {
			events: []event{edited, each(0, 2, 0.1, strings.Repeat("x", MaxOutput/16)+"%d")}, want: list("…DONE: …only its latest output was searched"),
		},
		"an error from before the edit": {events: []event{prints(-1, traceback("a.py", "old")), edited}, want: list("…DONE…")},
		"or from the edit before": {
			events: []event{edited, prints(0.1, traceback("a.py", "old")), prints(0.3, "[nodemon] restarting due to changes..."), restarts(0.4)},
			want:   list("…DONE…"),
		},
		"one from the process before may be either": {
			events: []event{edited, prints(0.1, traceback("a.py", "x")), restarts(0.4)}, want: list("…UNKNOWN: …NameError…"),
		},
		"even after the line on the reload": {
			events: []event{edited, noticed, prints(0.3, traceback("a.py", "x")), restarts(0.4), asks(10)}, want: list("…UNKNOWN: …", "…UNKNOWN: …"),
		},
		"the old process repeats its crash report during the build": {
			events: []event{
				restartsOnEdit, prints(-1, logged), edited, noticed, prints(1, logged), restarts(8),
			},
			want: list("8.5s DONE: reloaded…"),
		},
		"a fix that is compiled by the probe": {
			events: []event{
				saves(-20, "a.py"), gives(-20, gets500), prints(-17.4, traceback("a.py", "x")), asks(-20),
				saves(0, "b.py"), asks(0), gives(0, hangs), works(2.5, 9), gives(9, holds),
			},
			want: list("…FAILED…", "9.5s DONE…"),
		},
	})
}

func TestBrokenEdits(t *testing.T) {
	inLibrary := strings.Replace(traceback("a.py", "x"), "\n", "\n  File \"/site-packages/b.py\", line 1, in run\n    call()\n", 1)
	play(t, map[string]scenario{
		"the old process answers": {
			events: []event{edited, prints(0.1, "a.py has changed"), works(0.1, 9), prints(9, "./a.py:3:1: error: bad")},
			want:   list("9.95s FAILED: an error in a.py, though it answers | ./a.py:3:1: error: bad…"),
		},
		"or is started again": {
			events: []event{edited, noticed, prints(0.4, "./a.py:3:1: error: bad"), restarts(0.5)}, want: list("…FAILED: an error in a.py, though it answers | …"),
		},
		"it has died": {
			events: []event{edited, noticed, dies(0.1), prints(0.5, traceback("/app/a.py", "x"))}, want: list("3s FAILED: an error in a.py; refused | …NameError: x…"),
		},
		"its place stands above the message": {
			events: []event{edited, noticed, prints(0.5, "file:///app/a.py:1\nx y\n  ^\n\nSyntaxError: y\n    at compile (node:internal/x:3:1)")},
			want:   list("3s FAILED: an error in a.py, though it answers | …file:///app/a.py:1…"),
		},
		"in another file": {
			events: []event{edited, noticed, dies(0.1), prints(0.5, traceback("/app/b.py", "x"))}, want: list("3s FAILED: refused | …NameError: x…"),
		},
		"the probe hangs": {
			events: []event{edited, noticed, gives(0, hangs), prints(0.5, traceback("/app/a.py", "x"))},
			want:   list("3s FAILED: an error in a.py; its checks have no answer yet | …"),
		},
		"the probe brings the error": {
			events: []event{edited, gives(0, gets500), prints(2.6, "ERROR in request")}, want: list("3.1s FAILED: HTTP 500 | ERROR in request…"),
		},
		"a 500 with no error":     {events: []event{edited, gives(0, gets500)}, want: list("7.5s FAILED: HTTP 500")},
		"no answer, and no error": {events: []event{edited, dies(0)}, want: list("14.75s PENDING: refused")},
		"a failed line": {
			events: []event{edited, prints(1, "BAD thing")}, want: list("…FAILED: it printed a failed line since a.py changed, though it answers | BAD thing…"),
		},
		"once, and with nothing else": {
			events: []event{edited, noticed, prints(0.5, strings.Repeat("INFO GET /\n"+inLibrary+"\n", 2))},
			want:   list(`3s FAILED: an error in a.py, though it answers | NameError: x |   File "a.py", line 3, in update |     x() | Traceback (most recent call last):`),
		},
		"only the current error": {
			events: []event{saves(-1, "a.py"), edited, prints(0.05, traceback("a.py", "old")), noticed, prints(0.5, traceback("a.py", "new"))},
			want:   list("…FAILED: …NameError: new…"), lacks: "old",
		},
		"then an edit that it has no use for": {
			events: []event{saves(-5, "a.py"), prints(-4.9, "a.py has changed"), prints(-4, traceback("a.py", "x")), saves(0, "a.css"), asks(0)},
			want:   list("3s FAILED: an error in a.py, though it answers | …"),
		},
		"the same, with no line on the reload": {
			events: []event{saves(-5, "a.py"), dies(-4.9), prints(-4, traceback("a.py", "x")), saves(0, "a.css"), asks(0)},
			want:   list("3s FAILED: an error in a.py; refused | …"),
		},
		"an array's map is no source map": {
			events: []event{edited, prints(1, "TypeError: items.map is not a function\n    at page (/app/a.py:1:1)")},
			want:   list("…FAILED: …items.map is not…"),
		},
		"a library's file of the same name": {
			events: []event{edited, prints(1, traceback("/lib/site-packages/flask/a.py", "x"))},
			want:   list("…UNKNOWN: it answers, but it printed an error since a.py changed; …NameError: x…"),
		},
		"a start that logs an error": {
			events: []event{dies(-60), prints(-1, "ERROR no cache"), works(0, 60), asks(0), func(s *server) { s.unready = true }},
			want:   list("15s PENDING: refused | ERROR no cache…"),
		},
	})
}

func TestMissedEdits(t *testing.T) {
	const missed = "UNKNOWN: a.py changed …ago, and the server has not reloaded since…"
	play(t, map[string]scenario{
		"the old process lives, until it is replaced": {
			events: []event{restartsMutely, edited, asks(10), saves(20, "notes.txt"), asks(20), restarts(30), asks(31)},
			want:   list("3s "+missed, "…"+missed, "…"+missed, "…DONE…"),
		},
		"a build that sleeps": {
			events: []event{restartsOnEdit, edited, noticed, restarts(10)}, want: list("10.…s DONE: reloaded…"),
		},
		"an error of the code from before": {
			events: []event{restartsOnEdit, edited, dies(-0.5), prints(0.2, traceback("a.py", "old"))}, want: list("…" + missed), lacks: "old",
		},
		"a fix that it did not take": {
			events: []event{edited, noticed, prints(0.2, traceback("a.py", "old")), saves(10, "a.py"), asks(10)}, want: list("…" + missed), lacks: "old",
		},
		"it has told of edits to that file, and not of this one": {events: []event{reloadsInPlace, edited}, want: list("3s " + missed)},
		"even if no check came between the two":                  {events: []event{prints(-1, "a.py has changed"), edited}, want: list("3s " + missed)},
		"the first build sleeps": {
			events: []event{edited, noticed, prints(0.2, "building..."), prints(5, "./a.py:3:1: error: bad")}, want: list("6s FAILED…"),
		},
		"and never ends": {events: []event{edited, noticed, prints(0.2, "building...")}, want: list("15.7s " + missed)},
		"an edit that nobody checked has shown that it restarts": {
			events: []event{prints(-9, "a.py has changed"), restarts(-8), edited, noticed, restarts(6)}, want: list("6.5s DONE: reloaded…"),
		},
		"a file is deleted, and only the reloader has the port": {
			events: []event{
				restartsOnEdit, func(s *server) { s.parentFrom = at(0) }, saves(0, "*.py"), asks(0), gives(0, hangs),
				prints(0.1, "changes in 'lib.py'. Reloading..."), prints(0.5, traceback("a.py", "x")),
			},
			want: list("…FAILED: …NameError…"),
		},
		"the same with no line":        {events: []event{restarts(-1), edited}, want: list("3s " + missed)},
		"it was down before the edit":  {events: []event{restartsMutely, dies(-1), edited}, want: list("14.75s " + missed)},
		"a file that needs no restart": {events: []event{restartsOnEdit, saves(0, "a.html"), asks(0)}, want: list("…DONE…")},
		"one of two may have brought the restart": {
			events: []event{saves(-30.1, "a.html"), restartsMutely, saves(0, "a.html"), asks(0)}, want: list("…DONE…"),
		},
	})
}

func TestAnswerStands(t *testing.T) {
	broken := all(edited, noticed, prints(0.2, traceback("a.py", "x")))
	play(t, map[string]scenario{
		"until the job reacts": {
			events: []event{broken, asks(10), saves(20, "notes.txt"), asks(20), saves(30, "b.py"), prints(30.1, "hmr update /b.py"), asks(30)},
			want:   list("…FAILED: …NameError…", "…FAILED: …NameError…", "…FAILED: …NameError…", "…DONE…"),
		},
		"or the probe's result changes": {
			events: []event{
				edited, gives(0, gets500), prints(2.6, traceback("a.py", "x")), asks(10),
				saves(20, "a.py"), prints(20.1, traceback("a.py", "x")), gives(20.2, holds), asks(20),
			},
			want: list("…FAILED…", "…FAILED: …NameError…", "…DONE…"),
		},
		"a build that failed, whatever the probe gives": {
			events: []event{edited, noticed, dies(0.1), prints(0.2, "./a.py:3:1: error: bad"), restarts(5), asks(10), asks(20)},
			want:   list("…FAILED…", "…FAILED…", "…FAILED: …bad…"),
		},
		"or its file changes, under a server that never tells of a reload": {
			events: []event{edited, prints(0.2, traceback("a.py", "x")), saves(10, "a.py"), asks(10)}, want: list("…FAILED…", "…DONE…"),
		},
		"the same crash again, while the reloader keeps the port": {
			events: []event{
				restartsOnEdit, prints(-1, traceback("a.py", "x")), edited, noticed, gives(0, hangs), prints(1, traceback("a.py", "x")), asks(10),
			},
			want: list("3s FAILED…", "…FAILED…"),
		},
		"a request's error, until the next edit": {
			events: []event{edited, prints(1, "ERROR odd"), asks(10), saves(20, "a.py"), asks(20)}, want: list("…UNKNOWN…", "…UNKNOWN…", "…DONE…"),
		},
		"one that follows no edit is told once": {
			events: []event{prints(-1, "ERROR odd"), asks(0), asks(10)}, want: list("…UNKNOWN: it answers, but it printed an error; …", "…DONE…"),
		},
	})
}

func TestEditsThatCannotBeSeen(t *testing.T) {
	blind := func(s *server) { s.blind = true }
	play(t, map[string]scenario{
		"get their time": {
			events: []event{blind, asks(0), dies(2), prints(2, traceback("a.py", "x"))}, want: list("…FAILED: refused | …"),
		},
		"and a reload clears the errors before it": {
			events: []event{blind, prints(-5, traceback("a.py", "x")), asks(0), noticed}, want: list("3s DONE: reloaded…"),
		},
	})
}

func TestLinesThatNameAFile(t *testing.T) {
	changed := files{root: "/app", paths: list("src/update.ts", "app/[id]/(shop)/page.js", "main.go")}
	for text, want := range map[string]string{
		"7:01 [vite] (client) hmr update /src/update.ts":                          "reacts",
		"WatchFiles detected changes in 'src/update.ts'. Reloading":               "reacts",
		"[tsx] change in ./src/update.ts Restarting...":                           "reacts",
		"main.go has changed":                                                     "reacts",
		"Failed running 'main.go'. Waiting for file changes before restarting...": "",
		"Watcher Process failed. Restarting on file change...":                    "",
		"GET /src/update.ts 200":                                                  "",
		"other.go has changed":                                                    "",
		"domain.go:3:1: undefined":                                                "",
		"./main.go:3:1: undefined: update":                                        "cites",
		"    at update (file:///app/src/update.ts?t=17:1:5)":                      "cites",
		"src/update.ts(3,1): error":                                               "cites",
		"at /container/src/update.ts:3":                                           "cites",
		"⨯ ./app/[id]/(shop)/page.js:2:1":                                         "cites",
		"at /app/node_modules/x/src/update.ts:3":                                  "",
	} {
		got := ""
		if _, reacts := changed.reaction([]byte(text)); reacts {
			got = "reacts"
		} else if changed.citedIn([]byte(text)) != "" {
			got = "cites"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
