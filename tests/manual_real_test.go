//go:build realtools

package tests

import (
	"strings"
	"testing"
)

func TestManPageIsClean(t *testing.T) {
	b := newBox(t)
	if r := b.launch(b.command(b.need("mandoc"), "-Tlint", "-Wwarning", root+"/man/evt.1")).wait(); r.exit != 0 {
		t.Error(r.stdout, r.stderr)
	}
}

func TestFishCompletion(t *testing.T) {
	b := completionBox(t, "fish")
	for typed, want := range completions {
		r := b.launch(b.command("fish", "--no-config", "-c", "source completions/_evt; complete -C $argv[1]", typed)).wait()
		if words := strings.Fields(r.stdout); len(words) == 0 || words[0] != want || r.stderr != "" {
			t.Errorf("%q gave %q %s", typed, r.stdout, r.stderr)
		}
	}
}

func TestZshCompletion(t *testing.T) {
	b := completionBox(t, "zsh")
	b.write(".zshrc", `fpath=(completions $fpath); autoload compinit; compinit -u; bindkey -e; PS1='ready> '
keep() { print -r -- "<$BUFFER>" >>lines; BUFFER= }; zle -N keep; bindkey '^T' keep`)
	r, keyboard := b.onTerminal("exec zsh -d -i", "ZDOTDIR="+b.dir)
	r.awaitScreen("ready> ")
	for typed, want := range completions {
		b.put(keyboard, typed+"\t\x14")
		// A flag that takes a value ends in =.
		whole := "<" + typed[:strings.LastIndex(typed, " ")+1] + want
		b.until(whole, func() bool {
			return strings.Contains(b.read("lines"), whole+" >") || strings.Contains(b.read("lines"), whole+"=>")
		})
	}
}

func TestExamplesInTheDocsWorkInOtherShells(t *testing.T) { tryExamples(t, "bash", "zsh") }
