package manual

import (
	"fmt"
	"slices"
	"strings"
)

// manDate is that of the last change worth a reader's notice.
const manDate = "2026-12-31"

var description = []string{
	"evt watches standard input, jobs, a repeated check, files, ports, URLs or a WebSocket. It joins the lines that matter into events, " +
		"limits their size and rate, and ends with one verdict line, WORD: reason, and a matching exit status. " +
		"It suits a coding agent, for which every line printed costs a turn, and a person at a shell alike.",
	"FAILED, UNKNOWN and STALLED come with the lines that show the cause. " +
		"Lines that a limit holds back are counted and saved, and a note in parentheses names the file.",
	"A watch awaits a verdict if it is run or wait, or has --pid or a flag that starts with --done or --failed. " +
		"It then exits 0 only for DONE, and prints nothing but its verdict unless --match, --crashes or --changes asks for more.",
	"follow, poll, ws and a wait for a port or URL expire after 4m50s, or 29m50s if they await a verdict. Other watches have no default expiry.",
	"RE means what it does to grep -E, and is matched against each line after colour codes and control characters are removed. " +
		"EXPR is FIELD OP VALUE, with OP one of == != < <= > >=, joined by and, or and brackets; a line's fields are its JSON, or key=value and key: value in its text. " +
		"Both sorts of flag repeat. TIME is a number of seconds, or a form like 500ms, 5m or 1h30m. Defaults are in parentheses.",
}

var environment = [][2]string{
	{"EVT_DIR", "The folder for the records of jobs and for saved lines. Each log keeps at most 256 MiB, and those of ended jobs share 1 GiB."},
	{"XDG_STATE_HOME", "Unless EVT_DIR is set, that folder is evt in this one, which is ~/.local/state by default."},
	{"TMPDIR", "Where that cannot be written, as in a sandbox, the folder is evt-UID in this one."},
	{"NO_COLOR", "If not empty, there is no colour at a terminal."},
	{"TERM", "If dumb, there is neither colour nor a status line."},
}

// roff collects a page in man(7) macros.
type roff struct{ strings.Builder }

func escape(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`).Replace(text)
}

func (r *roff) macro(line string) { r.WriteString(line + "\n") }

func (r *roff) text(text string) { r.WriteString(escape(text) + "\n") }

func (r *roff) item(term, text string) {
	fmt.Fprintf(r, ".TP\n\\fB%s\\fR\n", escape(term))
	r.text(text)
}

// Man returns the man page.
func Man(commands []Command) string {
	var r roff
	all := slices.Concat(commands, Documents)
	r.macro(`.\" Written by "evt man"; do not edit.`)
	r.macro(`.TH EVT 1 ` + manDate + ` evt "User Commands"`)
	r.macro(".SH NAME\nevt \\- " + tagline)
	r.macro(".SH SYNOPSIS\n.nf")
	for _, c := range all {
		r.text(c.Usage)
	}
	r.macro(".fi\n.SH DESCRIPTION")
	for i, paragraph := range description {
		if i > 0 {
			r.macro(".PP")
		}
		r.text(paragraph)
	}
	r.macro(".SH COMMANDS")
	for _, c := range all {
		if c.About == "" {
			c.About = strings.ToUpper(c.Summary[:1]) + c.Summary[1:] + "."
		}
		r.item(c.Title(), c.About)
	}
	r.options(commands)
	r.macro(".SH EXIT STATUS")
	for _, s := range exitStatuses() {
		r.item(strings.TrimSpace(s.code+" "+s.word), s.when)
	}
	r.macro(".SH ENVIRONMENT")
	for _, variable := range environment {
		r.item(variable[0], variable[1])
	}
	r.macro(".SH EXAMPLES")
	for _, c := range commands {
		for _, e := range c.Examples {
			r.macro(".TP")
			r.text(e.Does + ":")
			fmt.Fprintf(&r, ".nf\n\\fB%s\\fR\n.fi\n", escape(e.Line))
		}
	}
	r.macro(".SH SEE ALSO\n.BR grep (1),\n.BR tail (1),\n.BR timeout (1)")
	return r.String()
}

// options lists each flag once, with its commands unless all that watch have it.
func (r *roff) options(commands []Command) {
	var flags []Flag
	owners := map[string][]string{}
	watching := 0
	for _, c := range commands {
		if c.watches() {
			watching++
		}
		for _, f := range c.Flags {
			if owners[f.key()] == nil {
				flags = append(flags, f)
			}
			owner := c.Name
			if owner == "" {
				owner = "standard input"
			}
			owners[f.key()] = append(owners[f.key()], owner)
		}
	}
	r.macro(".SH OPTIONS")
	for _, group := range byGroup(flags) {
		r.macro(".SS " + group[0].Group)
		for _, f := range group {
			if len(owners[f.key()]) < watching {
				f.Help += " For " + strings.Join(owners[f.key()], ", ") + "."
			}
			r.item(strings.TrimSpace(strings.Join(f.spellings(), ", ")+" "+f.Value), f.Help)
		}
	}
}
