package state

import "time"

// Rules are the flags by which a job is judged and reported. They reach its judge as they are.
type Rules struct {
	Match    []string `json:"match,omitempty"`
	Done     []string `json:"done,omitempty"`
	Failed   []string `json:"failed,omitempty"`
	Begins   []string `json:"begins,omitempty"`
	Exclude  []string `json:"exclude,omitempty"`
	MatchIf  []string `json:"match_if,omitempty"`
	DoneIf   []string `json:"done_if,omitempty"`
	FailedIf []string `json:"failed_if,omitempty"`
	Ports    []string `json:"ports,omitempty"`
	URLs     []string `json:"urls,omitempty"`
	Ready    []string `json:"ready,omitempty"`

	IgnoreCase   bool          `json:"ignore_case,omitempty"`
	FixedStrings bool          `json:"fixed_strings,omitempty"`
	WordRegexp   bool          `json:"word_regexp,omitempty"`
	Crashes      bool          `json:"crashes,omitempty"`
	NoTraces     bool          `json:"no_traces,omitempty"`
	Dedupe       bool          `json:"dedupe,omitempty"`
	Before       int           `json:"before,omitempty"`
	After        int           `json:"after,omitempty"`
	Confirm      int           `json:"confirm,omitempty"`
	Stall        time.Duration `json:"stall,omitempty"`
	Kill         bool          `json:"kill,omitempty"`
	// Timeout is the value of -t if Kill is set. Otherwise -t ends only the watch.
	Timeout time.Duration `json:"timeout,omitempty"`
}

// HasDoneLines reports a sign of success among the lines.
func (r Rules) HasDoneLines() bool { return len(r.Done)+len(r.DoneIf) > 0 }

// HasFailedLines reports a sign of failure.
func (r Rules) HasFailedLines() bool { return len(r.Failed)+len(r.FailedIf) > 0 }

// HasChecks reports a port, a URL or a command that must answer.
func (r Rules) HasChecks() bool { return len(r.Ports)+len(r.URLs)+len(r.Ready) > 0 }

// HasSigns reports a pattern, a condition or a check. The other rules only refine those.
func (r Rules) HasSigns() bool {
	return len(r.Match)+len(r.MatchIf) > 0 || r.HasDoneLines() || r.HasFailedLines() || r.HasChecks()
}
