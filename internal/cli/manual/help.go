package manual

import (
	"fmt"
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
		fmt.Fprintf(&out, "  %-39s %s\n", c.Usage, c.Summary)
	}
	return out.String()
}

// Help is the --help of commands[index]. That of bare evt introduces them all.
func Help(commands []Command, index int) string {
	var out strings.Builder
	c := commands[index]
	summary := c.Summary
	examples := c.Examples
	usage := "  " + c.Usage + "\n\n" + wrap(c.About, 0) + "\n"
	if c.Name == "" {
		summary = tagline
		usage = usageTable(commands) + "  evt skill | man | completion SHELL      print that text\n"
		examples = []Example{commands[1].Examples[0], commands[2].Examples[0], c.Examples[0]}
	}
	fmt.Fprintf(&out, "%s: %s\n\nExamples:\n", c.Title(), summary)
	for _, e := range examples {
		fmt.Fprintf(&out, "  # %s\n  %s\n", e.Does, e.Line)
	}
	fmt.Fprintf(&out, "\nUsage:\n%s\nFlags:\n", usage)
	for _, f := range c.Flags {
		if f.Tuning {
			continue
		}
		label := strings.Join(f.spellings(), ", ") + " " + f.Value
		if f.Short == 0 {
			label = "    " + label
		}
		const indent = 30
		fmt.Fprintf(&out, "  %-*s%s\n", indent-2, label, wrap(f.Help, indent))
	}
	if c.Name == "" {
		out.WriteString("\nOn standard input, the first done or failed line decides, whatever follows it.")
	}
	if !c.watches() {
		return out.String()
	}
	var verdicts []string
	for _, s := range exitStatuses() {
		if s.word != "" {
			verdicts = append(verdicts, s.word+"\u00a0"+s.code)
		}
	}
	for _, paragraph := range []string{
		"RE is as for grep -E, and -i -F -w -A -B -C work too. EXPR is like 'level == error or loss > 10'. TIME is 90, 500ms, 5m or 1h30m.",
		"Verdicts and exit codes: " + strings.Join(verdicts, ", ") + ".",
		"For more, see evt COMMAND --help; for the limits on size and rate, man evt.",
	} {
		out.WriteString("\n" + strings.ReplaceAll(wrap(paragraph, 0), "\u00a0", " "))
	}
	return out.String() + "\n"
}

// wrap breaks text that starts at column indent.
func wrap(text string, indent int) string {
	var out strings.Builder
	column := indent
	for i, word := range strings.Split(text, " ") {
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
