package hook

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"evt/internal/agent/inner"
	"evt/internal/text/argv"
)

// applyRules keeps a command from escaping the user's deny and ask rules inside evt. It never answers "allow".
func (h *hook) applyRules() error {
	line := h.input.command()
	commands := h.Grammar.Commands(line)
	if len(commands) == 0 {
		return nil
	}
	if h.host.Hook.Checker != nil {
		return h.check(commands)
	}
	expose := inner.Expose
	if h.host.Hook.RulesReadText {
		expose = inner.ExposeBare
	}
	changed, err := withMember(h.input.ToolInput, "command", expose(commands, line))
	if err != nil {
		return err
	}
	return h.answer(answer{Input: changed})
}

// refusals words the checker's decisions. A hook of such a host cannot ask.
var refusals = map[string]string{
	"forbidden": "The user's rules forbid %q, inside evt too.",
	"prompt":    "The user's rules ask before %q, and cannot ask about it inside evt. Run it without evt.",
}

func (h *hook) check(commands []inner.Command) error {
	checker := h.host.Hook.Checker(h.session, h.input.Cwd)
	if checker == nil {
		return nil
	}
	for _, args := range candidates(commands) {
		output, err := exec.Command(checker[0], slices.Concat(checker[1:], args)...).Output()
		var result struct{ Decision string }
		if err == nil {
			err = json.Unmarshal(output, &result)
		}
		if err != nil {
			return fmt.Errorf("cannot check the rules for %s: %w", args[0], err)
		}
		if refusal := refusals[result.Decision]; refusal != "" {
			return h.answer(answer{Decision: "deny", Reason: fmt.Sprintf(refusal, strings.Join(args, " "))})
		}
	}
	return nil
}

// candidates adds the commands behind env, sh -c and the like, where the checker does not look.
func candidates(commands []inner.Command) (all [][]string) {
	for _, command := range commands {
		_, whole := argv.SplitAssignments(command.Args())
		for _, args := range append([][]string{whole}, argv.All(whole)...) {
			isNew := !slices.ContainsFunc(all, func(other []string) bool { return slices.Equal(other, args) })
			if isNew && len(args) > 0 {
				all = append(all, args)
			}
		}
	}
	return all
}
