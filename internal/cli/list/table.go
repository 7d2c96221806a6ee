package list

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"evt/emit"
	"evt/internal/text/spell"
)

const (
	defaultColumns = 80
	// leastDetail is the narrowest that the last column gets, even if the table then does not fit.
	leastDetail = 16
	columnGap   = "  "
)

// A column is left out if all its cells are empty.
type column struct {
	title string
	cell  func(Row) string
}

// Table lays the jobs out to fit standard output. Only the last cell of a row is ever cut.
func Table(jobs []Row, everywhere bool) string {
	jobs = slices.DeleteFunc(jobs, func(row Row) bool { return row.forgotten })
	if len(jobs) == 0 {
		return ""
	}
	columns, atTerminal := TerminalColumns()
	layout := []column{
		{"NAME", func(j Row) string { return j.Name }},
		{"STATE", Row.stateWord},
		{"AGE", func(j Row) string { return seconds(j.Age) }},
		{"PROGRESS", Row.progressCell},
		{"QUIET", Row.quietCell},
	}
	if everywhere {
		layout = slices.Insert(layout, 1,
			column{"ID", func(j Row) string { return j.ID }},
			column{"PROJECT", func(j Row) string { return j.Project }})
	}
	rows := make([]string, 1+len(jobs))
	used := 0
	for _, c := range layout {
		cells := []string{c.title}
		for _, j := range jobs {
			cells = append(cells, emit.Inert(c.cell(j)))
		}
		if strings.Join(cells[1:], "") == "" {
			continue
		}
		width := 0
		for _, cell := range cells {
			width = max(width, emit.Columns(cell))
		}
		for i, cell := range cells {
			rows[i] += cell + strings.Repeat(" ", width-emit.Columns(cell)) + columnGap
		}
		// In a pipe, the id and the project take no room from the rest.
		if atTerminal || c.title != "ID" && c.title != "PROJECT" {
			used += width + len(columnGap)
		}
	}
	rows[0] += "LAST"
	for i, j := range jobs {
		detail := strings.Join(strings.Fields(emit.Inert(j.detail())), " ")
		// What is wrong with a record names its file, which must be whole.
		if j.State != damaged {
			detail = emit.FitColumns(detail, max(leastDetail, columns-used))
		}
		rows[1+i] += detail
	}
	return strings.Join(rows, "\n") + "\n"
}

// TerminalColumns returns the width of standard output.
func TerminalColumns() (columns int, atTerminal bool) {
	size, err := unix.IoctlGetWinsize(unix.Stdout, unix.TIOCGWINSZ)
	if err != nil || size.Col == 0 {
		return defaultColumns, false
	}
	return int(size.Col), true
}

func seconds(count int) string { return spell.Duration(time.Duration(count) * time.Second) }

// stateWord tells a job that fails and runs on from one that is over.
func (j Row) stateWord() string {
	if j.Running && j.State == "failed" {
		return "failing"
	}
	return j.State
}

func (j Row) progressCell() string {
	if j.Left == 0 {
		return j.Progress
	}
	return j.Progress + ", " + seconds(j.Left) + " left"
}

func (j Row) quietCell() string {
	if j.Quiet == nil {
		return ""
	}
	return seconds(*j.Quiet)
}

// detail is what is wrong with the job, or else its last line, or else its command.
func (j Row) detail() string {
	words := make([]string, len(j.Command))
	for i, word := range j.Command {
		words[i] = spell.ShellWord(word)
	}
	return cmp.Or(j.trouble, j.LastLine, "$ "+strings.Join(words, " "))
}
