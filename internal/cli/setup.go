package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"evt/emit"
	"evt/internal/agent/host"
	"evt/internal/agent/setup"
	"evt/internal/cli/manual"
	"evt/scripts"
)

var setupCommand = command{manual.Command{
	Name:    "setup",
	Usage:   "evt setup [--remove] [HOST...]",
	Summary: "have verdicts wake your coding agent",
	About: "Installs evt's skill and hook for the hosts that it finds, or for those named: " + strings.Join(host.Names(), ", ") + ". " +
		"It names each file that it changes, and keeps all other settings.",
	Examples: []manual.Example{{Does: "Set up the coding agents on this machine", Line: "evt setup"}},
}, func() grammar { return new(setupFlags) }}

type setupFlags struct {
	Hosts  []string `arg:"" optional:"" sep:"none"`
	Remove bool     `group:"Setting up" help:"Take the skill and the hook out again."`
	outputFlags
}

// A setupRow is a line of the output.
type setupRow struct {
	Host string `json:"host,omitempty"`
	// Action is a setup.Action, "unchanged" or "to do".
	Action string `json:"action"`
	Path   string `json:"path,omitempty"`
	Reason string `json:"reason,omitempty"`
}

func (f *setupFlags) execute([]string) (int, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return 0, err
	}
	program, onPath, err := setup.FindProgram()
	if err != nil && !f.Remove {
		return 0, err
	}
	s := setup.Setup{Home: home, Program: program, Skill: skillFiles()}
	hosts, err := f.chooseHosts(s)
	if err != nil {
		return 0, err
	}
	var rows []setupRow
	for _, h := range hosts {
		rows = append(rows, f.setUp(s, h)...)
	}
	if !onPath && !f.Remove {
		rows = append(rows, setupRow{Action: "to do", Reason: "put " + program + " on the PATH as evt, so that the model runs this one"})
	}
	exit := 0
	var out bytes.Buffer
	for _, row := range rows {
		if row.Action == string(setup.Skipped) {
			exit = emit.Failed.Exit()
		}
		f.render(&out, row)
	}
	_, err = out.WriteTo(os.Stdout)
	return exit, err
}

// skillFiles returns the skill with the scripts that it names.
func skillFiles() map[string][]byte {
	files := map[string][]byte{"SKILL.md": []byte(manual.Skill)}
	// Embedded files can always be read.
	names, _ := fs.Glob(scripts.Recipes, "*")
	for _, name := range names {
		if strings.Contains(manual.Skill, name) {
			files["scripts/"+name], _ = scripts.Recipes.ReadFile(name)
		}
	}
	return files
}

func (f *setupFlags) chooseHosts(s setup.Setup) (hosts []host.Host, err error) {
	for _, name := range f.Hosts {
		h, err := host.Find(name)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, h)
	}
	if len(hosts) == 0 {
		hosts = s.Find()
	}
	if len(hosts) == 0 && !f.Remove {
		return nil, fmt.Errorf("found no coding agent here; name one of %s", strings.Join(host.Names(), ", "))
	}
	return hosts, nil
}

func (f *setupFlags) setUp(s setup.Setup, h host.Host) (rows []setupRow) {
	apply := s.Install
	if f.Remove {
		apply = s.Remove
	}
	for _, change := range apply(h) {
		row := setupRow{Host: h.Name, Action: string(change.Action), Path: change.Path}
		if change.Err != nil {
			row.Reason = change.Err.Error()
		}
		rows = append(rows, row)
		if change.Step != "" {
			rows = append(rows, setupRow{Host: h.Name, Action: "to do", Reason: change.Step})
		}
	}
	if len(rows) == 0 {
		return []setupRow{{Host: h.Name, Action: "unchanged"}}
	}
	return rows
}

func (f *setupFlags) render(out *bytes.Buffer, row setupRow) {
	if f.JSON {
		// A row holds nothing that cannot be marshalled.
		_ = json.NewEncoder(out).Encode(row)
		return
	}
	text := row.Action
	if row.Host != "" {
		text = row.Host + ": " + text
	}
	if row.Path != "" {
		text += " " + row.Path
	}
	if row.Reason != "" {
		text += ": " + row.Reason
	}
	fmt.Fprintln(out, emit.Inert(text))
}
