// Package setup installs evt's skill and hook in the hosts, and removes them again.
package setup

import (
	"bytes"
	"cmp"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"evt/internal/agent/host"
	"evt/internal/text/spell"
)

// A Setup is one user's.
type Setup struct {
	Home string
	// Program is the path by which hosts are to run evt.
	Program string
	// Skill has the files of the skill's folder, by their paths in it.
	Skill map[string][]byte
}

// Find returns the hosts that are on the PATH or have a folder of settings.
func (s Setup) Find() (found []host.Host) {
	for _, h := range host.All {
		_, pathErr := exec.LookPath(h.Name)
		_, folderErr := os.Stat(h.Folder.Path(s.Home))
		if pathErr == nil || folderErr == nil {
			found = append(found, h)
		}
	}
	return found
}

// Install sets up one host, and returns the files that it changed or could not change.
func (s Setup) Install(h host.Host) (changes []Change) {
	for _, name := range slices.Sorted(maps.Keys(s.Skill)) {
		changes = append(changes, edit(filepath.Join(s.skillFolder(h), name), becomes(s.Skill[name])))
	}
	if h.Hook != nil {
		change := edit(s.hookFile(h), s.withHook(h))
		if change.Err == nil {
			change.Step = cmp.Or(h.Hook.Step, "start "+h.Title+" again if it is running")
		}
		changes = append(changes, change)
		changes = append(changes, s.installView(h)...)
	}
	return slices.DeleteFunc(changes, Change.isNone)
}

// Remove undoes Install. A skill stays while another host that reads it has its hook.
func (s Setup) Remove(h host.Host) (changes []Change) {
	if h.Hook != nil {
		changes = append(changes, s.remove(h, s.hookFile(h), s.withoutHook(h)))
		changes = append(changes, s.removeView(h)...)
	}
	sharesSkill := func(other host.Host) bool { return s.skillFolder(other) == s.skillFolder(h) && s.hasHook(other) }
	if !slices.ContainsFunc(host.All, sharesSkill) {
		for _, name := range slices.Sorted(maps.Keys(s.Skill)) {
			changes = append(changes, s.remove(h, filepath.Join(s.skillFolder(h), name), becomes(nil)))
		}
	}
	return slices.DeleteFunc(changes, Change.isNone)
}

// remove also deletes the folders that a deleted file leaves empty, short of the host's own.
func (s Setup) remove(h host.Host, path string, rewrite rewriter) Change {
	change := edit(path, rewrite)
	if change.Action != Removed {
		return change
	}
	for dir := filepath.Dir(path); dir != h.Folder.Path(s.Home) && dir != s.Home; dir = filepath.Dir(dir) {
		if unix.Rmdir(dir) != nil {
			break
		}
	}
	return change
}

func (s Setup) skillFolder(h host.Host) string { return filepath.Join(h.SkillsFolder(s.Home), "evt") }

func (s Setup) hookFile(h host.Host) string { return filepath.Join(h.Folder.Path(s.Home), h.Hook.File) }

func (s Setup) hasHook(h host.Host) bool {
	if h.Hook == nil {
		return false
	}
	text, err := os.ReadFile(s.hookFile(h))
	if err != nil {
		return false
	}
	without, err := s.withoutHook(h)(text)
	return err == nil && !bytes.Equal(text, without)
}

func (s Setup) withHook(h host.Host) rewriter {
	if h.Hook.Script == "" {
		return s.settingsWith(h, h.Hook.Entries(spell.ShellWord(s.Program)+" hook "+h.Name))
	}
	return s.withScript(h.Hook.Script)
}

func (s Setup) withoutHook(h host.Host) rewriter {
	if h.Hook.Script == "" {
		return s.settingsWith(h, nil)
	}
	return withoutScript(h.Hook.Script)
}

func (s Setup) settingsWith(h host.Host, wanted map[string][]host.Entry) rewriter {
	// An earlier setup may have written another path.
	isOurs := func(command string) bool {
		program, isHook := strings.CutSuffix(strings.TrimSuffix(command, host.WaitFlag), " hook "+h.Name)
		return isHook && (program == spell.ShellWord(s.Program) || strings.HasPrefix(filepath.Base(program), "evt"))
	}
	return func(old []byte) ([]byte, error) {
		return withHooks(old, cmp.Or(h.Hook.Blank, blankSettings), wanted, isOurs)
	}
}

// FindProgram returns the path of this evt, and whether it is the one that the name "evt" runs.
// It prefers the PATH's spelling, which is often a link that outlasts an upgrade.
func FindProgram() (path string, onPath bool, err error) {
	path, err = os.Executable()
	if err != nil {
		return "", false, err
	}
	if found, err := exec.LookPath("evt"); err == nil && filepath.IsAbs(found) && sameFile(found, path) {
		return found, true, nil
	}
	if strings.Contains(path, "/go-build") {
		return "", false, errors.New("go run deletes this evt when it ends; install it first, with go install")
	}
	return path, false, nil
}

func sameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}
