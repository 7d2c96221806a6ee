package manual

import (
	"fmt"
	"slices"
	"strings"
)

const helpWidth = 80

// Usage is the few lines for someone who typed evt alone.
func Usage(commands []Command) string {
	return "Usage:\n" + usageTable(commands) + "\nSee evt --help for examples and flags."
}

func usageTable(commands []Command) string {
	var out strings.Builder
	for _, c := range commands {
		fmt.Fprintf(&out, "  %-38s %s\n", c.Usage, c.Summary)
	}
	return out.String()
}

// Help is the --help of commands[index]. That of bare evt introduces them all.
func Help(commands []Command, index int) string {
	var out strings.Builder
	c := commands[index]
	summary, examples, usage := c.Summary, c.Examples, "  "+c.Usage+"\n"
	if c.Name == "" {
		summary, examples, usage = tagline, nil, usageTable(slices.Concat(commands, Documents))
		for _, other := range commands {
			examples = append(examples, other.Examples[0])
		}
	}
	fmt.Fprintf(&out, "%s: %s\n\nExamples:\n", c.Title(), summary)
	for _, e := range examples {
		fmt.Fprintf(&out, "  # %s\n  %s\n", e.Does, e.Line)
	}
	fmt.Fprintf(&out, "\nUsage:\n%s\n%s\n", usage, wrap(c.About, 0))
	for _, group := range byGroup(c.Flags) {
		fmt.Fprintf(&out, "\n%s:\n", group[0].Group)
		for _, f := range group {
			label := strings.Join(f.spellings(), ", ") + " " + f.Value
			if f.Short == 0 {
				label = "    " + label
			}
			const indent = 28
			fmt.Fprintf(&out, "  %-*s%s\n", indent-2, label, wrap(f.Help, indent))
		}
	}
	out.WriteString("\nRE is an RE2 pattern; pattern flags repeat. TIME is 90, 500ms, 5m or 1h30m.\n")
	if c.Name == "" {
		out.WriteString("For a command's own flags: evt COMMAND --help\n")
	}
	out.WriteString("\nVerdicts and exit codes:\n")
	for _, s := range exitStatuses() {
		const indent = 21
		fmt.Fprintf(&out, "  %-12s %-5s %s\n", s.word, s.code, wrap(s.when, indent))
	}
	return out.String()
}

// wrap breaks text that starts at column indent.
func wrap(text string, indent int) string {
	var out strings.Builder
	column := indent
	for i, word := range strings.Fields(text) {
		switch {
		case i == 0:
		case column+1+len(word) > helpWidth:
			out.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		default:
			out.WriteByte(' ')
			column++
		}
		out.WriteString(word)
		column += len(word)
	}
	return out.String()
}
