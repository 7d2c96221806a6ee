package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evt/internal/sys/edits"
)

// editLoop times the search for the last edit, and check after an edit. It needs tsc, vite, uvicorn and nodemon.
func editLoop() {
	lastEdit()
	header("After a good edit, medians of 9", "The tool's own build", "`evt check`", "Beyond the build")
	for _, tool := range []editedTool{
		{
			command: "tsc --watch --noEmit",
			files:   map[string]string{"tsconfig.json": "{}"},
			source:  "a.ts", text: "let MARK = 1",
		},
		{
			command: "vite --host 127.0.0.1 --port PORT",
			files:   map[string]string{"package.json": "{}", "index.html": `<script type="module" src="/a.ts"></script>`},
			source:  "a.ts", text: "console.log('MARK')", path: "/a.ts",
		},
		{
			command: "uvicorn app:app --reload --lifespan off --port PORT",
			source:  "app.py", path: "/",
			text: "async def app(scope, receive, send):\n" +
				"    await send({'type': 'http.response.start', 'status': 200})\n" +
				"    await send({'type': 'http.response.body', 'body': b'MARK'})\n",
		},
		{
			command: "nodemon --no-update-notifier a.js",
			source:  "a.js", path: "/",
			text: "require('http').createServer((_, response) => response.end('MARK')).listen(PORT, '127.0.0.1')",
		},
	} {
		tool.measure()
	}
}

func lastEdit() {
	header("Finding the last edit, medians of 9", "evt", "`find -cnewer`", "Ratio")
	shell("git init -q tree")
	const filesInFolder = 20
	written := 0
	for _, count := range []int{1000, 100_000, 2 * edits.MaxFiles} {
		for ; written < count; written++ {
			n := written / filesInFolder
			folder := fmt.Sprintf("tree/%d/%d/%d", n%17, n%13, n)
			check(os.MkdirAll(folder, 0o755))
			check(os.WriteFile(fmt.Sprintf("%s/%d.ts", folder, written), nil, 0o644))
		}
		search := edits.Search{Root: "tree", Since: time.Now()}
		shell("touch started; sleep 0.1; touch tree/0/0/0/0.ts")
		var own, peer []time.Duration
		var err error
		for range 9 {
			own = append(own, timed(func() { _, _, err = search.Find(context.Background()) }))
			peer = append(peer, timed(func() { shell("find tree -cnewer started") }))
		}
		what := fmt.Sprint(count, " files")
		if err != nil {
			what += ", where it gives up"
		}
		row(what, median(own).String(), median(peer).String(), fmt.Sprintf("%.2f", median(own).over(median(peer))))
	}
}

func timed(work func()) time.Duration {
	began := time.Now()
	work()
	return time.Since(began)
}

func median(times []time.Duration) timing {
	slices.Sort(times)
	return timing{Duration: times[len(times)/2]}
}

// An editedTool's source has MARK, which differs with each edit. A server gives it back at path.
type editedTool struct {
	command            string
	files              map[string]string
	source, text, path string
}

func (t editedTool) measure() {
	name := strings.Fields(t.command)[0]
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	check(listener.Close())
	check(os.Mkdir(name, 0o755))
	for file, text := range t.files {
		check(os.WriteFile(filepath.Join(name, file), []byte(text), 0o644))
	}
	edit := 0
	save := func() (mark string) {
		edit++
		mark = fmt.Sprintf("edit_%03d", edit)
		check(os.WriteFile(filepath.Join(name, t.source), []byte(strings.NewReplacer("MARK", mark, "PORT", port).Replace(t.text)), 0o644))
		return mark
	}
	save()
	flags := ""
	if t.path != "" {
		flags = "--http http://127.0.0.1:" + port + "/"
	}
	shell(fmt.Sprintf("evt run --name %s --cwd %[1]s %s -- %s; sleep 2", name, flags, strings.ReplaceAll(t.command, "PORT", port)))
	defer shell("evt stop " + name)

	var own, checked []time.Duration
	for range 9 {
		own = append(own, timed(func() {
			mark := save()
			for !t.hasBuilt(name, port, mark, edit) {
				time.Sleep(10 * time.Millisecond)
			}
		}))
		shell("evt check " + name)
		checked = append(checked, timed(func() {
			save()
			shell("evt check " + name)
		}))
	}
	beyond := timing{Duration: median(checked).Duration - median(own).Duration}
	row(name, median(own).String(), median(checked).String(), beyond.String())
}

func (t editedTool) hasBuilt(name, port, mark string, builds int) bool {
	if t.path == "" {
		return bytes.Count(must(exec.Command("evt", "logs", name, "-n", "all").Output()), []byte("Found 0 errors")) >= builds
	}
	response, err := http.Get("http://127.0.0.1:" + port + t.path)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return bytes.Contains(body, []byte(mark))
}
