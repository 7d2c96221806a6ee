package judge

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"evt/batch"
	"evt/emit"
	"evt/internal/keeper/watcher"
	"evt/internal/record/state"
	"evt/internal/text/line"
	"evt/internal/text/match"
	"evt/internal/text/scan"
	"evt/valve"
)

const (
	// workInterval is how often a watcher's use of the CPU is looked at, and
	// leastWork is how much of it between two looks is more than waiting for edits.
	workInterval = time.Second
	leastWork    = 40 * time.Millisecond
	// unfinishedQuiet is how long a build with no result must be silent before its cause is stored.
	unfinishedQuiet = 5 * time.Second
)

// builds is what is known of the watchers that a job runs. A verdict of the kind Build says how the latest
// one stands. Only if the job itself is the watcher do the rules for lines start afresh with each build.
type builds struct {
	tracker *watcher.Tracker
	// told is the build that has had its verdict.
	told watcher.Build
	// cpu is what the job had used at lookedAt.
	cpu      time.Duration
	lookedAt time.Time
}

func (j *Judge) newTracker(now time.Time) *watcher.Tracker {
	options := watcher.Options{Command: j.config.Command, Started: now, Exclude: j.rules.Ignores}
	if j.config.Keeper != nil {
		// This Judge starts in mid-log.
		for _, build := range j.config.Keeper.Builds {
			options.Tools = append(options.Tools, build.Tool)
		}
	}
	picks := func(first func([]byte) *batch.Line) func([]byte) bool {
		return func(text []byte) bool { return first(append(slices.Clip(text), '\n')) != nil }
	}
	if begins := j.config.Begins; len(begins) > 0 {
		options.Begins = match.New(begins...).Match
	}
	if j.config.Select.Done.Given() {
		options.Passes = picks(j.rules.FirstDone)
	}
	if j.config.Select.Failed.Given() {
		options.Fails = picks(j.rules.FirstFailed)
	}
	return watcher.New(options)
}

// take passes text to the tracker, and to the rules for lines in step with the builds.
func (j *Judge) take(text line.Text, now time.Time) {
	j.recent.add(text)
	j.takeServerOutput(text.Block, now)
	rebuildAt, rebuilds := j.builds.tracker.Feed(text.Block, now)
	if j.builds.tracker.ScriptIsWatcher() && !j.isWatcher() {
		j.verdicts.Role = state.Watcher
		j.changed = true
	}
	if rebuilds && j.isWatcher() && !j.Stopping() {
		j.takeLines(line.Text{Block: text.Block[:rebuildAt], Raw: text.Block[:rebuildAt]}, now)
		j.forgetBuild()
		text.Block = text.Block[rebuildAt:]
	}
	j.takeLines(text, now)
	j.noteBuilds(now)
}

func (j *Judge) isWatcher() bool { return j.verdicts.Role == state.Watcher }

// forgetBuild drops what the lines of earlier builds have brought.
func (j *Judge) forgetBuild() {
	offset := j.stream.Offset()
	j.stream = j.newStream()
	j.stream.StartAt(offset)
	j.failures = failures{}
	j.drop(state.Failure)
	if j.config.Select.Done.Given() {
		j.drop(state.Ready)
		j.verdicts.WasReady = false
		j.server = server{}
	}
}

// noteBuilds brings the status up to date with the tracker.
func (j *Judge) noteBuilds(now time.Time) {
	latest := j.builds.tracker.Builds()
	if slices.Equal(latest, j.verdicts.Builds) {
		return
	}
	j.verdicts.Builds = latest
	j.changed = true
	if j.latestBuild() != j.builds.told {
		j.builds.told = watcher.Build{}
		j.drop(state.Build)
	}
	if j.buildFailed() {
		j.drop(state.Note)
		j.drop(state.Unready)
	}
	if j.config.Keeper == nil && slices.ContainsFunc(latest, isUnannounced) {
		// What it uses from here on may be the next build.
		j.builds.cpu = j.config.World.Activity().CPU
		j.builds.lookedAt = now
	}
}

func isUnannounced(b watcher.Build) bool { return b.Unannounced }

// latestBuild is the zero Build for a job that has shown none.
func (j *Judge) latestBuild() watcher.Build {
	if len(j.verdicts.Builds) == 0 {
		return watcher.Build{}
	}
	return watcher.Worst(j.verdicts.Builds)
}

// buildFailed is false for a task, whose builds decide nothing.
func (j *Judge) buildFailed() bool {
	return j.verdicts.Role != state.Task && j.latestBuild().Result == watcher.Failed
}

// buildHoldsBack reports a build that keeps a job from being ready, though its port may be open.
func (j *Judge) buildHoldsBack() bool {
	// The tracker has the run's done lines too, and a line that has not ended would never reach it.
	return j.buildFailed() || !j.config.Select.Done.Given() && slices.ContainsFunc(j.verdicts.Builds, watcher.Build.Awaited)
}

func (j *Judge) considerBuilds(next *valve.Deadline, now time.Time) {
	if len(j.verdicts.Builds) == 0 || j.config.Keeper != nil {
		return
	}
	if j.mayBeBuilding(now) {
		next.Consider(j.builds.lookedAt.Add(workInterval), func() { j.lookForWork(now) })
	}
	build := j.latestBuild()
	told := j.verdicts.Find(state.Build)
	switch {
	case build.Result != watcher.Building && told == nil:
		next.Consider(build.TrailEnd(j.silence.outputAt), func() { j.standBuild(build, now) })
	case build.Awaited() && (told == nil || told.At.Before(j.silence.outputAt)):
		next.Consider(j.silence.outputAt.Add(unfinishedQuiet), func() { j.standBuild(build, now) })
	}
}

// mayBeBuilding says whether it matters that the job uses the CPU.
func (j *Judge) mayBeBuilding(now time.Time) bool {
	return slices.ContainsFunc(j.verdicts.Builds, func(b watcher.Build) bool {
		starting := b.Result == watcher.Building && now.Sub(b.Began) < watcher.IdleTime
		return b.Unannounced || b.Awaited() || starting
	})
}

func (j *Judge) lookForWork(now time.Time) {
	cpu := j.config.World.Activity().CPU
	if cpu-j.builds.cpu > leastWork {
		j.verdicts.BusyAt = now
		j.changed = true
	}
	j.builds.cpu = cpu
	j.builds.lookedAt = now
}

// streamOf returns a stream that has had only some of the latest output.
func (j *Judge) streamOf(text []byte) *scan.Stream {
	stream := scan.NewStream(j.rules, scan.StreamOptions{History: true})
	stream.StartAt(max(0, j.stream.Offset()-int64(len(text))))
	stream.Skip(text)
	return stream
}

func (j *Judge) standBuild(build watcher.Build, now time.Time) {
	lines := j.streamOf(j.builds.tracker.Text(build))
	var f finding
	switch build.Result {
	case watcher.Passed:
		f = says(state.Build, emit.Done, fmt.Sprint(build, " passed")).showing(lines.Success())
		// The signs of success, where the run has any, tell a watch.
		f.StateOnly = j.config.Select.Done.Given() || len(j.config.Checks) > 0 && !j.verdicts.WasReady
	case watcher.Failed:
		f = says(state.Build, emit.Failed, fmt.Sprint(build, " failed")).showing(lines.Explain().Lines)
		f.StateOnly = j.hasFailed()
	default:
		f = says(state.Build, emit.Pending, fmt.Sprint(build, " has no result")).showing(lines.Explain().Lines)
		f.StateOnly = true
	}
	if build.Line != "" && !slices.ContainsFunc(f.evidence, func(l batch.Line) bool { return bytes.Contains(l.Text, []byte(build.Line)) }) {
		f.Details = []string{build.Line}
	}
	// --kill is for the run's own signs. The next edit may mend a build.
	f.Unsure = true
	j.builds.told = build
	j.stand(f, now)
}
