//go:build realtools

package tests

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	editedTools = flag.String("tools", "tsc,vitest,vite,uvicorn,nodemon", "the tools that get the series of edits, or all")
	editRounds  = flag.Int("edit-rounds", 1, "how often each kind of edit is made; every second round checks after 5 s")
	editSeed    = flag.Uint64("edit-seed", 1, "the seed of the series")
	otherEvt    = flag.String("evt", "", "another evt binary, whose answers are only counted")
)

// An editor changes a project, and knows what check must say of it.
type editor struct {
	*box
	project watchedProject
	random  *rand.Rand
	port    string
	// version is what the source has now, and marks has the mark of each edit.
	version version
	marks   []string
	// runtimeErrors counts them, so that each of the project's gets its turn.
	runtimeErrors int
}

// A version is one text of the source.
type version struct {
	mark              string
	broken, inBrowser bool
}

func newEditor(t *testing.T, project watchedProject) *editor {
	e := &editor{box: newBox(t), project: project, random: rand.New(rand.NewPCG(*editSeed, uint64(len(project.watch))))}
	e.port = e.freePort()
	e.env = append(e.env, "NEXT_TELEMETRY_DISABLED=1", "ASTRO_TELEMETRY_DISABLED=1", "ASTRO_DISABLE_UPDATE_CHECK=true", "NO_UPDATE_NOTIFIER=1")
	// Python takes a file for unchanged if it has the same size and the same second.
	e.env = append(e.env, "PYTHONDONTWRITEBYTECODE=1", "GOFLAGS=-buildvcs=false")
	for name, text := range project.files {
		e.write("project/"+name, strings.ReplaceAll(text, "PORT", e.port))
	}
	if program := strings.Fields(project.watch)[0]; program == "next" || program == "astro" {
		modules := filepath.Dir(filepath.Dir(e.need(program)))
		e.must(os.Symlink(modules, e.path("project/node_modules")))
	}
	e.write("project/.gitignore", "node_modules\n.next\n.astro\n")
	e.save(project.good, false)
	e.git("init -q; git add .; git commit -qm first")
	return e
}

func (e *editor) git(args string) {
	e.Helper()
	r := e.bash("cd project; git() { command git -c user.name=t -c user.email=t@localhost \"$@\"; }; set -e; git " + args)
	if r.exit != 0 {
		e.Fatalf("git %s: %s", args, r.stderr)
	}
}

func (e *editor) evt(args string) result {
	e.Helper()
	return e.bash("cd project; " + cmp.Or(*otherEvt, "evt") + " " + args)
}

func (e *editor) serves() bool {
	texts := append(slices.Collect(maps.Values(e.project.files)), e.project.watch)
	return strings.Contains(strings.Join(texts, ""), "PORT")
}

func (e *editor) start() {
	e.Helper()
	check := ""
	if e.serves() {
		check = " --http http://127.0.0.1:" + e.port + "/"
	}
	command := strings.ReplaceAll(e.project.watch, "PORT", e.port)
	e.evt("run --replace -d --name w"+check+" -- "+command).is("STARTED", 0)
	for range 10 {
		if strings.Contains(e.evt("wait w -t 30").stdout, "DONE:") {
			// A reloader may answer before it has begun to watch.
			time.Sleep(2 * time.Second)
			return
		}
	}
	e.Fatalf("it did not start:\n%s", e.evt("logs w").stdout)
}

// compose returns a new version of the source, and its text.
func (e *editor) compose(template string, slow bool) (version, string) {
	mark := fmt.Sprintf("edit_%03d", len(e.marks))
	e.marks = append(e.marks, mark)
	delay := ""
	if slow {
		delay = e.project.slow
	}
	text := strings.NewReplacer("MARK", mark, "SLOW", delay).Replace(template) + "\n"
	return version{mark: mark, broken: template != e.project.good, inBrowser: template == e.project.inBrowser}, text
}

func (e *editor) save(template string, slow bool) {
	var text string
	e.version, text = e.compose(template, slow)
	e.write("project/"+e.project.source, text)
}

func (e *editor) runtimeError() string {
	e.runtimeErrors++
	return e.project.runtime[e.runtimeErrors%len(e.project.runtime)]
}

// anyAndOpposite returns a good and a broken text, in either order.
func (e *editor) anyAndOpposite() (first, second string) {
	broken := e.project.syntax
	if e.random.IntN(2) == 0 {
		broken = e.runtimeError()
	}
	if e.random.IntN(2) == 0 {
		return broken, e.project.good
	}
	return e.project.good, broken
}

// checkOut has git replace the source with one that is broken if it was good, and good if it was broken.
func (e *editor) checkOut() {
	template := e.project.syntax
	if e.version.broken {
		template = e.project.good
	}
	next, text := e.compose(template, false)
	e.write("next", text)
	e.git("update-index --cacheinfo 100644,$(git hash-object -w ../next)," + e.project.source + "; git checkout -q -- " + e.project.source)
	e.version = next
}

// edit makes one kind of edit.
func (e *editor) edit(kind string) {
	switch kind {
	case "syntax error":
		e.save(e.project.syntax, false)
	case "runtime error":
		e.save(e.runtimeError(), false)
	case "fix":
		e.save(e.project.good, false)
	case "two quick edits":
		first, second := e.anyAndOpposite()
		e.save(first, false)
		time.Sleep(time.Duration(20+e.random.IntN(300)) * time.Millisecond)
		e.save(second, false)
	case "edit during a build":
		first, second := e.anyAndOpposite()
		e.save(first, true)
		time.Sleep(time.Duration(1200+e.random.IntN(600)) * time.Millisecond)
		e.save(second, false)
	case "README":
		e.append("project/README.md", "more\n")
	case "git checkout":
		e.checkOut()
	}
}

// round returns each kind of edit in a seeded order. A fix follows each plain error, though not always at once.
func (e *editor) round() []string {
	groups := [][]string{{"syntax error", "README", "fix"}, {"runtime error", "fix"}, {"two quick edits"}, {"edit during a build"}, {"git checkout"}}
	e.random.Shuffle(len(groups), func(i, j int) { groups[i], groups[j] = groups[j], groups[i] })
	return slices.Concat(groups...)
}

// A score counts the answers of check. An error is exact if it is the current one and comes with no earlier one.
type score struct {
	broken, brokenExact, brokenDone, browserOnly int
	good, goodDone, goodFailed                   int
	// waits has the time of each check that came at once.
	waits []time.Duration
}

func (s *score) add(other score) {
	s.broken += other.broken
	s.brokenExact += other.brokenExact
	s.brokenDone += other.brokenDone
	s.browserOnly += other.browserOnly
	s.good += other.good
	s.goodDone += other.goodDone
	s.goodFailed += other.goodFailed
	s.waits = append(s.waits, other.waits...)
}

func (s score) row(name string) string {
	slices.Sort(s.waits)
	median := s.waits[len(s.waits)/2].Seconds()
	undecided := s.good - s.goodDone - s.goodFailed
	return fmt.Sprintf("| %s | %d | %d | %d | %d | %d | %d | %d | %.1f s |",
		name, s.broken, s.brokenExact, s.brokenDone, s.browserOnly, s.good, s.goodFailed, undecided, median)
}

const scoreHeader = "| Tool | Broken | FAILED, with only its error | DONE | DONE, says no browser ran | Good | FAILED | Undecided | Median wait |\n|---|---|---|---|---|---|---|---|---|"

// count scores one answer, and reports whether it is the best one.
func (e *editor) count(s *score, r result) (best bool) {
	done, failed := r.exit == 0, r.exit == 1
	if !e.version.broken {
		s.good++
		if done {
			s.goodDone++
		} else if failed {
			s.goodFailed++
		}
		return done
	}
	s.broken++
	showsOld := slices.ContainsFunc(e.marks, func(mark string) bool { return mark != e.version.mark && strings.Contains(r.stdout, mark) })
	// tsc quotes no source for a syntax error.
	showsCurrent := strings.Contains(r.stdout, e.version.mark) || strings.Contains(r.lines(), filepath.Base(e.project.source))
	switch {
	case failed && showsCurrent && !showsOld:
		s.brokenExact++
		return true
	case done && e.version.inBrowser && strings.Contains(r.stdout, "browser"):
		s.browserOnly++
		return true
	case done:
		s.brokenDone++
	}
	return false
}

func (e *editor) runSeries() (s score) {
	e.start()
	for round := range *editRounds {
		for _, kind := range e.round() {
			e.edit(kind)
			late := round%2 == 1
			if late {
				time.Sleep(5 * time.Second)
			}
			began := time.Now()
			r := e.evt("check w -t 50")
			took := time.Since(began)
			if !late {
				s.waits = append(s.waits, took)
			}
			e.Logf("%s, %+v, late: %v, took %.1f s\n%s", kind, e.version, late, took.Seconds(), r.stdout)
			best := e.count(&s, r)
			if !best && *otherEvt == "" {
				e.Logf("that was not the best answer; the log ends:\n%s", e.evt("logs w").stdout)
			}
			// Flask's reloader exits with an app that cannot be loaded, and node --watch stays deaf to a file that git has replaced.
			if !best || strings.Contains(e.evt("jobs --json").stdout, `"running":false`) {
				e.save(e.project.good, false)
				e.start()
			}
		}
	}
	e.evt("stop w --grace 2")
	return s
}

// scripts/test-edits.sh runs this on all tools.
func TestSeriesOfEdits(t *testing.T) {
	t.Parallel()
	names := strings.Split(*editedTools, ",")
	if *editedTools == "all" {
		names = slices.Sorted(maps.Keys(watchedProjects))
	}
	var mu sync.Mutex
	var rows []string
	var total score
	t.Cleanup(func() {
		if len(rows) == 0 {
			return
		}
		slices.Sort(rows)
		t.Logf("\n%s\n%s\n%s", scoreHeader, strings.Join(rows, "\n"), total.row("all"))
		// A few tools give too few answers for a share to mean much.
		tooVague := total.brokenExact*10 < (total.broken-total.browserOnly)*9 || total.goodDone*10 < total.good*9
		if *editedTools == "all" && *otherEvt == "" && tooVague {
			t.Error("more than a tenth of the broken or of the good edits got no exact answer")
		}
	})
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			project, known := watchedProjects[name]
			if !known {
				t.Fatal("no such tool")
			}
			s := newEditor(t, project).runSeries()
			wrong := s.brokenDone+s.goodFailed > 0
			useless := s.brokenExact == 0 || s.goodDone == 0
			if *otherEvt == "" && (wrong || useless) {
				t.Errorf("\n%s\n%s", scoreHeader, s.row(name))
			}
			mu.Lock()
			defer mu.Unlock()
			rows = append(rows, s.row(name))
			total.add(s)
		})
	}
}

func TestOneShotRunIsNoWatcher(t *testing.T) {
	t.Parallel()
	for name, project := range watchedProjects {
		if project.once == "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			e := newEditor(t, project)
			e.evt("run -d --name w -- sh -c '"+project.once+"; echo finished; exec sleep 600'").is("STARTED", 0)
			e.until("the run to finish", func() bool { return strings.Contains(e.evt("logs w").stdout, "finished\n") })
			e.evt("check w").is("PENDING", 6).lacks("build 1")
			e.evt("jobs --json").lacks(`"builds"`)
		})
	}
}
