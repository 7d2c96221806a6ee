package setup

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tailscale/hujson"

	"evt/internal/agent/host"
)

func TestMain(m *testing.M) {
	// A host's own variable would lead out of the scratch home.
	os.Clearenv()
	os.Exit(m.Run())
}

type fixture struct {
	*testing.T
	Setup
}

func newFixture(t *testing.T) fixture {
	t.Parallel()
	skill := map[string][]byte{"SKILL.md": []byte("a skill\n"), "scripts/watch.sh": []byte("#!/bin/sh\n")}
	return fixture{t, Setup{Home: t.TempDir(), Program: "/opt/my tools/evt", Skill: skill}}
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f fixture) host(name string) host.Host {
	h, err := host.Find(name)
	f.must(err)
	return h
}

func (f fixture) path(name string) string { return filepath.Join(f.Home, name) }

func (f fixture) write(name, text string) {
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o755))
	f.must(os.WriteFile(f.path(name), []byte(text), 0o600))
}

func (f fixture) read(name string) string {
	text, _ := os.ReadFile(f.path(name))
	return string(text)
}

func (f fixture) succeed(changes []Change) {
	f.Helper()
	for _, change := range changes {
		f.must(change.Err)
	}
}

const claudeSettings = ".claude/settings.json"

func TestRemoveRestoresSettingsExactly(t *testing.T) {
	const theirs = `{"hooks":[{"type":"command","command":"notify-send done"}]}`
	for name, original := range map[string]string{
		"empty object":    "{}",
		"one line":        `{"model":"x"}`,
		"empty hooks":     `{"hooks": {}}`,
		"empty list":      `{"hooks": {"Stop": []}}` + "\n",
		"other hooks":     "{\n    \"hooks\": {\n        \"Stop\": [\n            " + theirs + "\n        ]\n    },\n    \"model\": \"x\"\n}\n",
		"comments":        "// mine\n{ // top\n\t\"model\": \"x\" // why\n\t/* two\n\tlines */\n} // end\n",
		"block comment":   "{\"model\": \"x\" /* two\nlines */}",
		"only a comment":  "{\n  // nothing yet\n}\n",
		"trailing commas": "{\n  \"hooks\": {\"Stop\": [" + theirs + ",],},\n}\n",
		"CRLF and a BOM":  "\uFEFF{\r\n  \"model\": \"x\" // why\r\n}\r\n",
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			claude := f.host("claude")
			f.write(claudeSettings, original)
			f.succeed(f.Install(claude))
			installed := f.read(claudeSettings)

			plain, err := hujson.Standardize([]byte(strings.TrimPrefix(installed, byteOrderMark)))
			f.must(err)
			var got struct{ Hooks map[string][]host.Entry }
			f.must(json.Unmarshal(plain, &got))
			stop := got.Hooks["Stop"]
			if stop[len(stop)-1].Hooks[0].Command != "'/opt/my tools/evt' hook claude" {
				t.Errorf("evt's hook is not the last:\n%s", installed)
			}
			if json.Valid([]byte(original)) && !json.Valid([]byte(installed)) {
				t.Errorf("it is no longer plain JSON:\n%s", installed)
			}
			if strings.Contains(original, "\r") && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") {
				t.Errorf("line ends are mixed: %q", installed)
			}
			if again := f.Install(claude); len(again) > 0 {
				t.Errorf("a second setup did %v", again)
			}
			f.succeed(f.Remove(claude))
			if restored := f.read(claudeSettings); restored != original {
				t.Errorf("got %q from\n%s", restored, installed)
			}
		})
	}
}

func TestRemoveLeavesNoFileOfAnyHost(t *testing.T) {
	f := newFixture(t)
	for _, h := range host.All {
		f.succeed(f.Install(h))
		if again := f.Install(h); len(again) > 0 {
			t.Errorf("a second setup did %v", again)
		}
	}
	if info, err := os.Stat(f.path(".agents/skills/evt/scripts/watch.sh")); err != nil || info.Mode()&0o100 == 0 {
		t.Error("the script cannot be run:", err)
	}
	if plugin := f.read(".config/opencode/plugins/evt.js"); !strings.Contains(plugin, `const evt = "/opt/my tools/evt";`) {
		t.Errorf("the plugin does not name evt:\n%s", plugin)
	}
	for _, h := range f.Find() {
		f.succeed(f.Remove(h))
	}
	f.must(filepath.WalkDir(f.Home, func(path string, entry os.DirEntry, err error) error {
		if !entry.IsDir() || entry.Name() == "skills" {
			t.Error("left:", path)
		}
		return err
	}))
}

func TestSettingsThatMakeNoSenseAreLeftAlone(t *testing.T) {
	f := newFixture(t)
	for original, reason := range map[string]string{
		"{\n\"model\": ":          "line 2",
		"[]":                      "not a JSON object",
		`{"hooks": []}`:           `"hooks"`,
		`{"hooks": {"Stop": {}}}`: `"Stop"`,
	} {
		f.write(claudeSettings, original)
		changes := f.Install(f.host("claude"))
		last := changes[len(changes)-1]
		if last.Action != Skipped || !strings.Contains(last.Err.Error(), reason) || f.read(claudeSettings) != original {
			t.Errorf("%q: got %v and %q", original, last, f.read(claudeSettings))
		}
	}
}

func TestSymlinkAndModeAreKept(t *testing.T) {
	f := newFixture(t)
	const original = "{\n}\n"
	f.write("dotfiles/claude.json", original)
	f.must(os.Mkdir(f.path(".claude"), 0o755))
	f.must(os.Symlink("../dotfiles/claude.json", f.path(claudeSettings)))
	f.succeed(f.Install(f.host("claude")))
	if !strings.Contains(f.read("dotfiles/claude.json"), "hook claude") {
		t.Error("the hook is not in the link's target")
	}
	f.succeed(f.Remove(f.host("claude")))
	_, err := os.Readlink(f.path(claudeSettings))
	f.must(err)
	info, err := os.Stat(f.path(claudeSettings))
	f.must(err)
	if info.Mode().Perm() != 0o600 || f.read(claudeSettings) != original {
		t.Errorf("got mode %v and %q", info.Mode(), f.read(claudeSettings))
	}
}

func TestAMovedEvtReplacesItsHookAndSparesItsNeighbour(t *testing.T) {
	f := newFixture(t)
	f.write(claudeSettings, `{"hooks":{"Stop":[{"hooks":[{"command":"/old/evt hook claude"},{"command":"other hook claude"}]}]}}`)
	f.succeed(f.Install(f.host("claude")))
	if got := f.read(claudeSettings); strings.Contains(got, "/old/") || !strings.Contains(got, "other hook claude") {
		t.Errorf("got:\n%s", got)
	}
}

func TestASharedSkillStaysForTheOtherHost(t *testing.T) {
	f := newFixture(t)
	f.succeed(f.Install(f.host("codex")))
	f.succeed(f.Install(f.host("pi")))
	f.succeed(f.Remove(f.host("codex")))
	if f.read(".agents/skills/evt/SKILL.md") == "" {
		t.Error("pi has lost its skill")
	}
}

func TestAnotherPluginOfThatNameIsLeftAlone(t *testing.T) {
	f := newFixture(t)
	const path = ".pi/agent/extensions/evt.js"
	f.write(path, "mine")
	changes := f.Install(f.host("pi"))
	f.succeed(f.Remove(f.host("pi")))
	if changes[len(changes)-1].Action != Skipped || f.read(path) != "mine" {
		t.Errorf("got %v and %q", changes, f.read(path))
	}
}

func TestWhatAnEarlierReleaseInstalledIsUpgradedAndRemoved(t *testing.T) {
	for _, name := range []string{"claude", "codex", "gemini", "opencode"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			h := f.host(name)
			path := filepath.Join(h.Folder.Default, h.Hook.File)
			f.succeed(f.Install(h))
			fresh := f.read(path)
			old, err := os.ReadFile("testdata/0.3.0/" + name)
			f.must(err)
			f.write(path, string(old))
			f.succeed(f.Install(h))
			if got := f.read(path); got != fresh {
				t.Errorf("got:\n%s", got)
			}
			f.write(path, string(old))
			f.succeed(f.Remove(h))
			if got := f.read(path); got != "" {
				t.Errorf("left:\n%s", got)
			}
		})
	}
}

func TestRemoveRestoresAListOfPlugins(t *testing.T) {
	f := newFixture(t)
	const path = ".config/opencode/tui.json"
	for _, original := range []string{`{}`, `{"plugin": []}`, "{\r\n  \"theme\": \"x\" // mine\r\n}\r\n", `{"plugin": ["a", ["b", {"c": 1}]]}`} {
		f.write(path, original)
		f.succeed(f.Install(f.host("opencode")))
		if got := f.read(path); strings.Count(got, `"./evt-tui.js"`) != 1 {
			t.Errorf("got:\n%s", got)
		}
		f.succeed(f.Remove(f.host("opencode")))
		if got := f.read(path); got != original {
			t.Errorf("got %q from %q", got, original)
		}
	}
}
