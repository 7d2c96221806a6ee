//go:build realtools

package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// withConda gives the far side a python3 that only the user's start-up files put on the PATH.
func withConda(t *testing.T, shell string) *sshd {
	s := newSSHD(newBox(t), shell)
	s.program("python3", `echo "conda's python in $CONDA_DEFAULT_ENV"`)
	s.must(os.MkdirAll(s.path("far/conda"), 0o755))
	s.rename("bin/python3", "far/conda/python3")
	return s
}

const condaBlock = `__conda_setup="$(echo 'export PATH="$HOME/conda:$PATH" CONDA_DEFAULT_ENV=base')"
eval "$__conda_setup"
`

// writeBashrc makes Debian's pair of files, whose .bashrc does nothing for a command.
func (s *sshd) writeBashrc(text string) {
	s.write("far/.profile", ". ~/.bashrc\n")
	s.write("far/.bashrc", "case $- in *i*) ;; *) return ;; esac\n"+text)
}

func TestJobGetsTheEnvironmentOfEachLoginShell(t *testing.T) {
	for shell, write := range map[string]func(*sshd){
		"bash":    func(s *sshd) { s.writeBashrc(condaBlock) },
		"dash":    func(s *sshd) { s.append("far/.profile", condaBlock) },
		"busybox": func(s *sshd) { s.append("far/.profile", condaBlock) },
		"zsh":     func(s *sshd) { s.write("far/.zshrc", condaBlock) },
		"fish": func(s *sshd) {
			s.write("far/.config/fish/config.fish", "if status is-interactive; set -x PATH ~/conda $PATH; set -x CONDA_DEFAULT_ENV base; end\n")
		},
		"tcsh": func(s *sshd) { s.write("far/.login", "setenv PATH ~/conda:$PATH\nsetenv CONDA_DEFAULT_ENV base\n") },
	} {
		t.Run(shell, func(t *testing.T) {
			s := withConda(t, shell)
			write(s)
			s.run("run", "--on", "gpu1", "--", "python3").is("DONE", 0).shows("conda's python in base\n").lacks("link's environment")
			s.run("run", "--on", "gpu1", "--", "CONDA_DEFAULT_ENV=mine", "python3").is("DONE", 0).shows("conda's python in mine\n")
			if folders := s.farFolders(); len(folders) > 1 {
				t.Errorf("left behind: %v", folders)
			}
		})
	}
}

func TestLoginFlagOverridesTheKindOfLink(t *testing.T) {
	s := withConda(t, "bash")
	s.writeBashrc(condaBlock)
	for flags, want := range map[[2]string]string{
		{"gpu1", "--no-login"}:      "<>\n",
		{"ssh gpu1", "--no-limits"}: "<>\n",
		{"ssh gpu1", "--login"}:     "<base>\n",
	} {
		s.run("run", "--on", flags[0], flags[1], "--", "sh", "-c", `echo "<$CONDA_DEFAULT_ENV>"`).is("DONE", 0).shows(want)
	}
	s.run("run", "--login", "--", "true").refused("--on")
	s.run("run", "--on", "gpu1", "--ready", "python3 | grep -q base", "--kill", "--", "sleep", "600").is("DONE", 0)
}

func TestStartUpFilesThatMisbehave(t *testing.T) {
	for name, c := range map[string]struct{ line, trouble string }{
		"print":           {line: "echo Welcome; printf 'A=b\\0'; echo oops >&2"},
		"prompt":          {line: "read -r -p 'Update? ' answer"},
		"alias":           {line: "alias env=false; cd /"},
		"start a daemon":  {line: "setsid sleep 5 &"},
		"test for evt":    {line: `[ -n "$EVT_READING_ENV" ] || exit`},
		"hang":            {line: "sleep 600", trouble: "took more than 10s"},
		"prompt for ever": {line: "until read -r answer; do sleep .2; done", trouble: "took more than 10s"},
		"exec":            {line: "exec zsh", trouble: "exec or exit"},
	} {
		t.Run(name, func(t *testing.T) {
			s := withConda(t, "bash")
			s.writeBashrc(condaBlock + c.line + "\n")
			started := s.run("run", "-d", "--name", "a", "--on", "gpu1", "--", "sh", "-c", `echo "<$CONDA_DEFAULT_ENV> $PWD"`).is("STARTED", 0)
			if result := s.run("wait", "a").is("DONE", 0); c.trouble == "" {
				started.lacks("link's environment")
				result.shows("<base> " + s.path("far") + "\n")
			} else {
				started.has("link's environment", c.trouble)
				result.shows("<> " + s.path("far") + "\n")
			}
			s.awaitNothingLeftThere()
		})
	}
}

func TestLoginEnvironmentArrivesWholeAndShowsNowhere(t *testing.T) {
	const secret = "s3cr3t-of-the-login"
	s := withConda(t, "bash")
	// The link's sh is dash, which drops exported functions.
	s.must(os.Remove(s.path("far-bin/sh")))
	s.program("login", fmt.Sprintf(`cd %s; DROPPED=1 SHELL=%s PATH=%s:/usr/bin:/bin exec %s`, s.path("far"), s.need("bash"), s.path("far-bin"), s.need("dash")))
	// Each program that evt runs there tells its arguments, as ps would.
	for _, tool := range strings.Fields("cat dd env mkdir mv rm setsid sh touch uname") {
		s.program("spy", fmt.Sprintf(`echo "$*" >>%s; exec %s "$@"`, s.path("arguments"), s.need(tool)))
		s.rename("bin/spy", "far-bin/"+tool)
	}
	// As dash scripts, they would drop the functions themselves.
	s.bash("sed -i 1s/sh/bash/ far-bin/*")
	s.writeBashrc("export WANDB=" + secret + ` ODD=$'a\n"b\' $(touch made)'; unset DROPPED; module() { echo "module $1"; }; export -f module` + "\n")
	s.run("run", "--on", "gpu1", "--name", "a", "--", "bash", "-c", `echo "$ODD$DROPPED ${#WANDB}"; module load`).
		is("DONE", 0).shows(fmt.Sprintf("a\n\"b' $(touch made) %d\nmodule load\n", len(secret)))
	s.awaitNothingLeftThere()
	if arguments := s.read("arguments"); !strings.Contains(arguments, "keep.sh") || strings.Contains(arguments, secret) {
		t.Errorf("the programs got:\n%s", arguments)
	}
	s.must(filepath.WalkDir(s.dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name() != ".bashrc" && strings.Contains(s.read(path), secret) {
			t.Errorf("%s has the value", path)
		}
		return err
	}))
}
