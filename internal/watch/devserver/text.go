package devserver

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	// fileName matches a path or a URL, and the line number after it if there is one.
	fileName     = lazily(`([^\s"'` + "`" + `:<>,]+\.\w+)(\?[\w=&.-]*)?(:\d+|\(\d+|",? line \d+| (on )?line \d+)?`)
	reactionWord = lazily(`(?i)\b(chang|reload|restart|updat)`)
	// nodemon names no file: "restarting due to changes".
	restartForChange = lazily(`(?i)\b(restart|reload).*\bchange|\bchange.*\b(restart|reload)`)
	// After a crash, node is "Waiting for file changes before restarting", and deno says "Process failed. Restarting on file change".
	awaitsChange = lazily(`(?i)\b(waiting|watching|failed|crashed)\b`)
	libraryPath  = lazily(`-packages/|/lib/python\d|<frozen |node_modules/|\bnode:`)
	// A tool that has said "building..." and nothing since is still at it, even if it uses no CPU.
	announcesWork = lazily(`(?i)\b(re)?(building|compiling)\b|ing\W*(\.\.\.|…)$`)
	// Node puts the place of an error on a line of its own, above the message.
	barePlace = lazily(`(?m)^\S+:\d+$`)
)

// files are the changed ones, by their paths from the project's root.
type files struct {
	root  string
	paths []string
}

// find returns the one that a tool means by name, or "". The tool may see the project
// at another place, as in a container, or name a file from a folder within it.
func (f files) find(name string) string {
	// A bracket may open the name, as in "at run(Main.java:3)", or be a part of it, as in Next's "(shop)/page.js".
	if open := strings.LastIndexByte(name, '('); open > strings.LastIndexByte(name, ')') {
		name = name[open+1:]
	}
	name = strings.TrimPrefix(name, "(")
	// Flask's own app.py is in each of its tracebacks.
	if libraryPath().MatchString(name) {
		return ""
	}
	name = path.Clean("/" + name)
	i := slices.IndexFunc(f.paths, func(file string) bool {
		return strings.HasSuffix(f.root+"/"+file, name) || strings.HasSuffix(name, "/"+file)
	})
	if i < 0 {
		return ""
	}
	return f.paths[i]
}

// citedIn returns the file that a line gives with a line number, or "".
func (f files) citedIn(text []byte) string {
	for _, found := range fileName().FindAllSubmatch(text, -1) {
		if file := f.find(string(found[1])); file != "" && len(found[3]) > 0 {
			return file
		}
	}
	return ""
}

// reaction reports a line that says that the job has noticed an edit, and returns the file if it names one.
func (f files) reaction(text []byte) (file string, reacts bool) {
	// 'File "views.py", line 3, in update' is a frame.
	if !mayReact(text) || f.citedIn(text) != "" {
		return "", false
	}
	words := fileName().ReplaceAll(text, nil)
	if !reactionWord().Match(words) || awaitsChange().Match(words) {
		return "", false
	}
	for _, found := range fileName().FindAllSubmatch(text, -1) {
		if file := f.find(string(found[1])); file != "" {
			return file, true
		}
	}
	return "", restartForChange().Match(words)
}

// mayReact spares most lines the patterns.
func mayReact(text []byte) bool {
	const longest = 2000
	lower := bytes.ToLower(text[:min(len(text), longest)])
	has := func(word string) bool { return bytes.Contains(lower, []byte(word)) }
	return has("chang") || has("reload") || has("restart") || has("updat")
}
