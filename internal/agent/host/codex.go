package host

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

var codexFolder = Folder{Default: ".codex", Variable: "CODEX_HOME"}

// codexUnloadTime is how long after /clear Codex ends the old conversation, with some to spare.
const codexUnloadTime = 70 * time.Second

func codexRoute(s Session) Route {
	// The hook's input does not say that this is codex exec, which exits at the end of the turn.
	if slices.Contains(s.Process.Args, "exec") || slices.Contains(s.Process.Args, "e") {
		return Route{Waiting: Blocking}
	}
	return Route{Waiting: Detached, Command: []string{codexProgram(s), "queue", "--thread", s.ID, "--message"}, Doubt: codexDoubt}
}

// codexProgram prefers the one that runs the hook. Inside an editor or an app, Codex need not be on the PATH.
func codexProgram(s Session) string {
	if filepath.Base(s.Process.Program) == "codex" {
		return s.Process.Program
	}
	return "codex"
}

// codexDoubt goes by the only sign of /clear, a new thread's lock. That may just as well be another terminal's.
func codexDoubt(since time.Time) (doubt time.Duration) {
	locks, _ := os.ReadDir(filepath.Join(codexFolder.Path(os.Getenv("HOME")), "thread-writer-locks"))
	for _, lock := range locks {
		if info, err := lock.Info(); err == nil && info.ModTime().After(since) {
			doubt = max(doubt, codexUnloadTime-time.Since(info.ModTime()))
		}
	}
	return min(doubt, codexUnloadTime)
}

func inCodexSubagent() bool {
	root := os.Getenv("CODEX_SESSION_ID")
	return root != "" && root != os.Getenv("CODEX_THREAD_ID")
}

// codexChecker takes the rules of the system, the user and the project.
func codexChecker(s Session, cwd string) []string {
	folders := []string{"/etc/codex", codexFolder.Path(os.Getenv("HOME"))}
	for dir := cwd; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Join(dir, ".codex"))
		if _, err := os.Stat(filepath.Join(dir, ".git")); err == nil {
			break
		}
	}
	var rules []string
	for _, folder := range folders {
		files, _ := os.ReadDir(filepath.Join(folder, "rules"))
		for _, file := range files {
			if filepath.Ext(file.Name()) == ".rules" {
				rules = append(rules, "--rules", filepath.Join(folder, "rules", file.Name()))
			}
		}
	}
	if rules == nil {
		return nil
	}
	return slices.Concat([]string{codexProgram(s), "execpolicy", "check", "--resolve-host-executables"}, rules, []string{"--"})
}
