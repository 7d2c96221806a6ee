package tests

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestSetupAsAUserRunsIt(t *testing.T) {
	b := newBox(t)
	setup := func(args ...string) result {
		cmd := b.command(evt, append([]string{"setup"}, args...)...)
		cmd.Env = []string{"HOME=" + b.path("home"), "PATH=" + b.path("bin")}
		return b.launch(cmd).wait()
	}
	setup().refused("found no coding agent")
	setup("emacs").refused("unknown host")
	b.program("codex", "")
	b.write("home/.qwen/settings.json", "{broken")
	first := setup().has("codex: created "+b.path("home/.codex/hooks.json"), "trust", "qwen: skipped", "not valid JSON", "on the PATH")
	if first.exit != 1 || b.read("home/.agents/skills/evt/SKILL.md") != b.run("skill").stdout {
		t.Errorf("got exit %d, or not the skill", first.exit)
	}

	// A link on the PATH outlasts an upgrade, so it is what the hook runs.
	b.must(os.Symlink(evt, b.path("bin/evt")))
	setup("codex").lacks("on the PATH")
	if hooks := b.read("home/.codex/hooks.json"); strings.Count(hooks, b.path("bin/evt")+" hook codex") != strings.Count(hooks, "hook codex") {
		t.Errorf("got:\n%s", hooks)
	}
	setup("codex").has("codex: unchanged")
	setup("--remove", "codex").has("removed "+b.path("home/.codex/hooks.json"), "SKILL.md")
}

func TestPluginHasTheScriptsThatTheSkillNames(t *testing.T) {
	b := newBox(t)
	for _, name := range regexp.MustCompile(`watch-[a-z0-9-]+\.sh`).FindAllString(b.run("skill").stdout, -1) {
		if got := b.project("scripts/claude-plugin/skills/evt/scripts/" + name); got == "" || got != b.project("scripts/"+name) {
			t.Errorf("ln -s ../../../../%s scripts/claude-plugin/skills/evt/scripts/", name)
		}
	}
}
