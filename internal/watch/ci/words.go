package ci

import (
	"fmt"
	"strings"

	"evt/batch"
	"evt/internal/text/spell"
)

// A list of checks is cut to these, so that the verdict stays one short line.
const (
	maxNames     = 4
	maxNameBytes = 70
)

func clip(name string) string { return string(batch.Clip([]byte(name), 0, 0, maxNameBytes)) }

func list(names []string) string {
	if len(names) <= maxNames {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames-1], ", "), len(names)-maxNames+1)
}

func names(items []item) string {
	var all []string
	for _, i := range items {
		all = append(all, clip(i.name))
	}
	return list(all)
}

func namesWithStates(items []item) string {
	var all []string
	for _, i := range items {
		all = append(all, fmt.Sprintf("%s (%s)", clip(i.name), strings.ReplaceAll(i.state(), "_", " ")))
	}
	return list(all)
}

// counts returns "2 skipped" as a detail, or no detail for none.
func counts(items []item, what string) []string {
	if len(items) == 0 {
		return nil
	}
	return []string{fmt.Sprint(len(items), " ", what)}
}

// tally accounts for the checks that have ended well.
func tally(c counted) []string {
	return append(counts(c.where(item.isPass), "passed"), leftOut(c)...)
}

// leftOut accounts for what is neither a pass nor in the way of one.
func leftOut(c counted) []string {
	details := counts(c.with(skipped), "skipped")
	untested := c.where(func(i item) bool { return i.result() == passed && !i.isPass() })
	details = append(details, counts(untested, "passed on pull_request_target, which does not count")...)
	if c.dropped > 0 {
		details = append(details, spell.Count(c.dropped, "superseded or unrelated run")+" left out")
	}
	return details
}

// others accounts for the checks beside a failure. A run that goes on only to wind up is no further check.
func others(c counted) []string {
	checksThat := func(fits func(item) bool) []item {
		return c.where(func(i item) bool { return fits(i) && (!i.isRun() || !c.hasFailedJob(i.run)) })
	}
	details := counts(checksThat(func(i item) bool { return i.Status != "completed" }), "still running")
	details = append(details, counts(checksThat(func(i item) bool { return i.state() == cancelled }), "cancelled")...)
	return append(details, counts(checksThat(item.isPass), "passed")...)
}

func (c counted) hasFailedJob(run *workflowRun) bool {
	for _, i := range c.items {
		if i.run == run && !i.isRun() && i.result() == failed {
			return true
		}
	}
	return false
}

// adviceFor says how to get a result from a check that ended with none.
func adviceFor(i item) []string {
	switch {
	case i.run != nil && i.state() == "action_required":
		return []string{"a maintainer must approve the run: " + i.link}
	case i.run != nil:
		repo, _, _ := strings.Cut(i.run.Link, "/actions/runs/")
		return []string{i.link, fmt.Sprintf("to try again: gh run rerun %d -R %s", i.run.ID, spell.ShellWord(repo))}
	case i.link != "":
		return []string{i.link}
	}
	return nil
}
