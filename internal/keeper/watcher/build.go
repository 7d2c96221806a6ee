package watcher

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// A Result is how a build stands.
type Result string

// A build is Building until a line gives it another result.
const (
	Building Result = "building"
	Passed   Result = "passed"
	Failed   Result = "failed"
)

// A Build is the latest one of a tool. A job that runs several tools has one for each.
type Build struct {
	// Tool is empty for a watcher that is known only by --begins.
	Tool string `json:"tool,omitempty"`
	// Label is what a runner of several tools puts before this one's lines.
	Label  string `json:"label,omitempty"`
	Number int    `json:"number"`
	Result Result `json:"result"`
	// Line decided the result.
	Line  string    `json:"line,omitempty"`
	Began time.Time `json:"began"`
	Ended time.Time `json:"ended,omitzero"`
	// Unannounced says that the tool prints nothing when a build begins.
	Unannounced bool `json:"unannounced,omitempty"`
	// Serves says that the tool may print no result while all is well.
	Serves bool `json:"serves,omitempty"`
}

// Awaited reports a build whose result is still to be printed.
func (b Build) Awaited() bool { return b.Result == Building && !b.Serves }

// Reads reports a file of the tool's kinds, an edit to which should bring a build. With --begins that is any file.
func (b Build) Reads(file string) bool {
	i := slices.IndexFunc(tools, func(t tool) bool { return t.name == b.Tool })
	if i < 0 {
		return true
	}
	// tsc writes these beside its sources.
	isDeclaration := strings.HasSuffix(strings.TrimSuffix(file, path.Ext(file)), ".d")
	return !isDeclaration && slices.Contains(strings.Fields(tools[i].reads), path.Ext(file))
}

// String names the build, as in "tsc's build 3".
func (b Build) String() string {
	if b.Tool == "" {
		return fmt.Sprint("build ", b.Number)
	}
	return fmt.Sprintf("%s%s's build %d", b.Label, b.Tool, b.Number)
}
