//go:build realtools

package tests

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

var (
	editCount = flag.Int("edits", 5, "how many edits are tried with each watcher")
	editSeed  = flag.Uint64("edit-seed", 1, "the seed of those edits")
)

// A watchedProject has one source file. Its texts have MARK, which differs with each edit, and may have SLOW.
type watchedProject struct {
	watch, once     string
	files           map[string]string
	source          string
	good, bad, slow string
	// harmless is a file that can be edited with no effect on the result, and its text.
	harmless, harmlessText string
}

const (
	busyScript = "for (const end = Date.now() + 3000; Date.now() < end;);"
	// sleepyTest is silent and uses no CPU, for longer than check waits for a build to begin.
	sleepyTest = "await new Promise(r => setTimeout(r, 4000));"
	goodTest   = "it('a', async () => { SLOW expect('MARK').toBe('MARK') })"
	badTest    = "it('a', async () => { SLOW expect('MARK').toBe('') })"
	goodModule = "console.log('MARK') // SLOW"
	badModule  = "import './MARK.js' // SLOW"
	slowPlugin = "if (code.includes('slow')) { " + busyScript + " }"
	asgiApp    = "async def app(scope, receive, send): pass\n"
)

var watchedProjects = map[string]watchedProject{
	"tsc": {
		watch: "tsc --watch --noEmit", once: "tsc --noEmit",
		files:  map[string]string{"tsconfig.json": `{"compilerOptions": {"lib": ["es5"], "types": []}}`},
		source: "a.ts", good: "let MARK = 1", bad: "MARK()",
		harmless: "b.ts", harmlessText: "// MARK",
	},
	"vitest": {
		watch: "vitest --watch --globals", once: "vitest run --globals",
		source: "a.test.js", good: goodTest, bad: badTest, slow: sleepyTest,
		harmless: "b.test.js", harmlessText: "it('b', () => {}) // MARK",
	},
	"jest": {
		watch: "npm run watch", once: "jest",
		files:  map[string]string{"package.json": `{"scripts": {"watch": "jest --watchAll"}}`, ".npmrc": "update-notifier=false"},
		source: "a.test.js", good: goodTest, bad: badTest, slow: sleepyTest,
		harmless: "b.test.js", harmlessText: "it('b', () => {}) // MARK",
	},
	"webpack": {
		watch: "webpack --watch", once: "webpack",
		files: map[string]string{
			"webpack.config.js": "module.exports = {mode: 'development', entry: './a.js', module: {rules: [{test: /a.js$/, use: './loader.js'}]}}",
			"loader.js":         "module.exports = code => { " + slowPlugin + " return code }",
		},
		source: "a.js", good: goodModule, bad: badModule, slow: "slow",
	},
	"vite": {
		watch: "vite build --watch", once: "vite build",
		files: map[string]string{
			"index.html":      `<script type="module" src="/a.js"></script>`,
			"vite.config.mjs": "export default {plugins: [{name: 'wait', enforce: 'pre', transform(code, id) { if (id.endsWith('/a.js')) " + slowPlugin + " }}]}",
		},
		source: "a.js", good: goodModule, bad: badModule, slow: "slow",
	},
	"esbuild": {
		watch: "esbuild a.js --bundle --outdir=out --watch=forever", once: "esbuild a.js --bundle --outdir=out",
		source: "a.js", good: goodModule, bad: badModule,
	},
	"node": {
		watch: "node --watch a.js", once: "node a.js",
		source: "a.js", good: "SLOW console.log('MARK')", bad: "SLOW MARK()", slow: busyScript,
	},
	"nodemon": {
		watch:  "nodemon a.js",
		source: "a.js", good: "SLOW console.log('MARK')", bad: "SLOW MARK()", slow: busyScript,
	},
	"uvicorn": {
		watch:  "env PYTHONDONTWRITEBYTECODE=1 uvicorn a:app --reload --port 0",
		source: "a.py", good: "SLOW\n" + asgiApp + "# MARK", bad: "SLOW\nimport MARK\n" + asgiApp, slow: "import time; time.sleep(3)",
	},
}

// An editor changes a project, and knows what check must say of it.
type editor struct {
	*box
	project watchedProject
	edits   int
	// errors has the mark of each bad edit. The last is in the source if broken.
	errors []string
	broken bool
	// explained says that the latest build ran the broken source, and so shows its error.
	explained bool
}

func newEditor(t *testing.T, project watchedProject) *editor {
	e := &editor{box: newBox(t), project: project}
	for name, text := range project.files {
		e.write("project/"+name, text)
	}
	e.editSource(false, false)
	e.editHarmlessly()
	return e
}

func (e *editor) evt(args string) result { e.Helper(); return e.bash("cd project; evt " + args) }

func (e *editor) save(name, text, slow string) (mark string) {
	e.edits++
	mark = fmt.Sprintf("edit_%03d", e.edits)
	e.write("project/"+name, strings.NewReplacer("MARK", mark, "SLOW", slow).Replace(text)+"\n")
	e.Logf("%s in %s, slow: %v", mark, name, slow != "")
	return mark
}

func (e *editor) editSource(broken, slow bool) {
	e.broken = broken
	e.explained = true
	delay := ""
	if slow {
		delay = e.project.slow
	}
	if broken {
		e.errors = append(e.errors, e.save(e.project.source, e.project.bad, delay))
	} else {
		e.save(e.project.source, e.project.good, delay)
	}
}

func (e *editor) editHarmlessly() {
	if e.project.harmless == "" {
		e.save("notes.txt", "MARK", "")
		return
	}
	e.save(e.project.harmless, e.project.harmlessText, "")
	// vitest runs only the file that changed.
	e.explained = !strings.HasPrefix(e.project.watch, "vitest")
}

func (e *editor) check() {
	e.Helper()
	r := e.evt("check w")
	e.Log(r.stdout)
	if strings.Contains(r.stdout, "jest ignores such an edit") {
		r.is("UNKNOWN", 3)
		e.bash("touch project/" + e.project.source)
		r = e.evt("check w")
	}
	if !e.broken {
		r.is("DONE", 0).lacks(e.errors...)
		return
	}
	last := len(e.errors) - 1
	r.is("FAILED", 1).lacks(e.errors[:last]...)
	if e.explained {
		r.has(e.errors[last])
	}
}

func TestCheckIsRightAfterEachEdit(t *testing.T) {
	t.Parallel()
	for name, project := range watchedProjects {
		t.Run(name, func(t *testing.T) {
			e := newEditor(t, project)
			e.evt("run -d --name w -- "+project.watch).is("STARTED", 0)
			e.until("a sign of the watcher", func() bool { return strings.Contains(e.evt("jobs --json").stdout, `"builds"`) })
			e.check()
			random := rand.New(rand.NewPCG(*editSeed, uint64(len(project.watch))))
			var kinds []int
			for len(kinds) < *editCount {
				kinds = append(kinds, random.Perm(5)...)
			}
			for _, kind := range kinds[:*editCount] {
				switch kind {
				case 0:
					e.editHarmlessly()
				case 1:
					e.editSource(!e.broken, true)
				case 2:
					// This one is never checked, and its build may still be under way at the next.
					e.editSource(true, random.IntN(2) == 0)
					time.Sleep(time.Duration(1200+random.IntN(600)) * time.Millisecond)
					e.editSource(random.IntN(2) == 0, false)
				default:
					e.editSource(!e.broken, false)
				}
				e.check()
			}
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

func TestEditThatJestIgnoresIsUnknown(t *testing.T) {
	project := watchedProjects["jest"]
	project.slow = "require('fs').writeFileSync('../running', 'x'); " + sleepyTest
	e := newEditor(t, project)
	e.editSource(false, true)
	e.evt("run -d --name w -- jest --watchAll").is("STARTED", 0)
	e.awaitFile("running", "x")
	time.Sleep(time.Second)
	e.editSource(true, false)
	e.evt("check w").is("UNKNOWN", 3).has("a.test.js changed during")
	e.check()
}
