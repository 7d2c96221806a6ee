package slurm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"evt/internal/record/state"
	"evt/internal/sys/remote"
	"evt/internal/text/spell"
)

const (
	// A file that cannot be read is worth a word after fileTime, or lastFileTime after the job's end. NFS can be that slow to show it.
	fileTime     = time.Minute
	lastFileTime = 3 * time.Second
	// launchTime is how long Slurm may take to truncate the files of a job that has started at once.
	launchTime = 5 * time.Second
	// longLine is the length from which a line of one file no longer waits for its end.
	longLine = 16 << 10
	// remarks stands in Slurm.Writing for text that is from no file.
	remarks = -1
)

// output is what is known of a job's files beyond their stored cursors.
type output struct {
	// sizes are by path, as of the last look.
	sizes map[string]int64
	// trouble says why a file could not be read at that look, and troubleSince since when.
	trouble      string
	troubleSince time.Time
	// behind says that the look left text unread, and midLine that the log ends in the middle of a line.
	behind, midLine bool
}

// findOutput learns a job's files at its first sight, in case the controller has forgotten it at the next, and again at its start.
// Of an array, only the first task that has failed is read.
func (j *Job) findOutput() error {
	p := &j.progress
	tasks := j.tasks.all()
	if p.IsArray {
		tasks = j.tasks.failed()
	}
	if p.Started || len(tasks) == 0 {
		// A job that Slurm has forgotten has only its files to tell of it.
		p.Started = p.Started || !p.IsArray && len(p.Files) > 0
		return nil
	}
	t := tasks[0]
	if p.IsArray && !t.hasStarted() {
		return nil
	}
	if len(p.Files) == 0 || t.hasStarted() {
		if err := j.learnPaths(t.id); err != nil {
			return err
		}
	}
	for i := range p.Files {
		if err := j.passOldText(&p.Files[i], t); err != nil {
			return err
		}
	}
	p.Started = t.hasStarted()
	return nil
}

func (j *Job) learnPaths(id string) error {
	p := &j.progress
	paths, err := j.cluster.outputPaths(id)
	if err != nil || len(paths) == 0 {
		return err
	}
	if p.OpenMode == "" && slices.ContainsFunc(paths, j.mayBeShared) {
		if p.OpenMode, err = j.askOpenMode(); err != nil {
			return err
		}
	}
	files := make([]state.SlurmFile, len(paths))
	for i, path := range paths {
		files[i].Path = path
		if i < len(p.Files) && p.Files[i].Path == path {
			files[i] = p.Files[i]
		}
	}
	p.Files = files
	return nil
}

// mayBeShared reports a fixed name, under which an earlier run's text may lie.
func (j *Job) mayBeShared(path string) bool {
	return !regexp.MustCompile(`\D` + j.progress.ID + `(\D|$)`).MatchString(path[max(0, strings.LastIndexByte(path, '/')):])
}

// openMode returns the last --open-mode in some text, as "a" or "t", or else "".
func openMode(text string) string {
	found := regexp.MustCompile(`--open-mode[= ]+["']?([at])`).FindAllStringSubmatch(text, -1)
	if found == nil {
		return ""
	}
	return found[len(found)-1][1]
}

// askOpenMode looks where sbatch does, since no command shows a job's mode.
func (j *Job) askOpenMode() (string, error) {
	variable, err := j.cluster.run("sh", "-c", `echo "--open-mode=$SBATCH_OPEN_MODE"`)
	if mode := openMode(variable); err != nil || mode != "" {
		return mode, err
	}
	script, err := j.cluster.ask("scontrol", "write", "batch_script", j.progress.ID, "-")
	if err != nil && !errors.As(err, new(*slurmError)) {
		return "", err
	}
	directives := regexp.MustCompile(`(?m)^#SBATCH.*`).FindAllString(script, -1)
	if mode := openMode(strings.Join(directives, "\n")); mode != "" {
		return mode, nil
	}
	settings, err := j.cluster.ask("scontrol", "show", "config")
	if regexp.MustCompile(`JobFileAppend += (1|[Yy]es)`).MatchString(settings) {
		return "a", err
	}
	return "t", err
}

// passOldText keeps an earlier run's text from being read as this one's.
func (j *Job) passOldText(stored *state.SlurmFile, t task) error {
	p := &j.progress
	switch {
	case !j.mayBeShared(stored.Path), p.IsArray:
		return nil
	case p.OpenMode != "a":
		// Slurm truncates it only after the prolog, during which the job counts as running.
		stored.OldBefore = t.submittedAt
		if t.hasStarted() {
			stored.OldBefore = t.startedAt
		}
		return nil
	case t.hasStarted() && stored.Measured:
		return nil
	}
	file := &remote.File{Path: stored.Path}
	err := j.cluster.runner.SkipToEnd(context.Background(), file)
	if err != nil && !errors.As(err, new(*remote.FileError)) {
		return err
	}
	stored.Cursor = state.Cursor(file.Cursor)
	stored.Measured = true
	// It has started unseen, so its first lines cannot be told from the old ones.
	p.Skipped = p.Skipped || t.hasStarted() && file.Offset > 0
	return nil
}

// read passes on some of what is new in each file, and reports whether there was any.
func (j *Job) read() (hadOutput bool, err error) {
	if !j.progress.Started {
		return false, nil
	}
	o := &j.output
	o.behind = false
	var trouble string
	if len(j.progress.Files) == 0 {
		trouble = "Slurm no longer knows where its output is"
	}
	for i := range j.progress.Files {
		had, err := j.readFile(i)
		if errors.As(err, new(*remote.FileError)) || errors.Is(err, errOld) {
			trouble = cmp.Or(trouble, fmt.Sprintf("its output %s was not read: %v", j.progress.Files[i].Path, err))
		} else if err != nil {
			return hadOutput, err
		}
		hadOutput = hadOutput || had
	}
	if o.trouble == "" {
		o.troubleSince = time.Now()
	}
	o.trouble = trouble
	return hadOutput, nil
}

var errOld = errors.New("it is older than the job")

func (j *Job) readFile(i int) (hadOutput bool, err error) {
	p := &j.progress
	stored := &p.Files[i]
	if err := j.checkAge(stored); err != nil {
		return false, err
	}
	file := &remote.File{Path: stored.Path, Cursor: remote.Cursor(stored.Cursor), Size: j.output.sizes[stored.Path]}
	piece, err := j.cluster.runner.Read(context.Background(), file)
	if errors.Is(err, remote.ErrRewritten) {
		// A requeue does that.
		stored.Cursor = state.Cursor{}
		stored.Rewrites++
		j.output.behind = true
		j.remark("(… the output file begins anew)\n")
		return true, nil
	}
	if err != nil {
		return false, err
	}
	text := piece.Text
	if i > 0 {
		// Errors wait for the next look, so that a crash comes after the output that led up to it.
		known := max(0, j.output.sizes[stored.Path]-file.Offset)
		text = text[:min(int64(len(text)), known)]
	}
	j.output.sizes[stored.Path] = file.Size
	j.output.behind = j.output.behind || file.Offset+int64(len(text)) < file.Size
	if len(p.Files) > 1 && j.tasks.goesOn() && len(text) < longLine {
		// The other file's text must not land in the middle of a line.
		text = text[:bytes.LastIndexAny(text, "\r\n")+1]
	}
	if len(text) == 0 {
		return false, nil
	}
	j.write(i, text)
	stored.Cursor = state.Cursor(piece.After(len(text)))
	j.store(false)
	return true, nil
}

// checkAge returns errOld for a file that the job has yet to open. One that has completed has opened it, whatever the clocks say.
func (j *Job) checkAge(stored *state.SlurmFile) error {
	completed := j.tasks.completed()
	if stored.OldBefore == 0 || completed {
		return nil
	}
	answer, err := j.cluster.run("stat", "-L", "-c", "%Y", stored.Path)
	modified := int64(number(strings.TrimSpace(answer)))
	// With --replace, the old job's last line and this one's start can fall in one second.
	tooEarlyToTell := modified <= j.progress.SubmittedAt && j.tasks.goesOn() && time.Since(j.begunAt) < launchTime
	switch {
	case errors.As(err, new(*slurmError)):
		// The reading says what is wrong with it.
		return nil
	case err != nil:
		return err
	case modified < stored.OldBefore, tooEarlyToTell:
		return errOld
	}
	stored.OldBefore = 0
	return nil
}

// write adds text to the log. All that follows the stored progress there is from one source, so a later keeper knows where to go on.
func (j *Job) write(source int, text []byte) {
	if j.progress.Writing != source {
		j.progress.Writing = source
		j.store(true)
	}
	j.recorder.Output(text)
	j.output.midLine = text[len(text)-1] != '\n'
}

// remark adds text that is from no file.
func (j *Job) remark(text string) {
	if text == "" {
		return
	}
	if j.output.midLine {
		text = "\n" + text
	}
	j.write(remarks, []byte(text))
	j.store(true)
}

// unseen says why the job's output is not judged, or is "".
func (j *Job) unseen() string {
	switch o := &j.output; {
	case j.progress.IsArray:
		tasks := spell.Count(cmp.Or(j.progress.Tasks, len(j.tasks.all())), "task")
		return fmt.Sprintf("Slurm job %s has %s, judged by their states and not by their output", j.progress.ID, tasks)
	case j.result != nil || time.Since(o.troubleSince) >= fileTime:
		return o.trouble
	}
	return ""
}

// missed says why some of the output may not have been read, or is "".
func (j *Job) missed() string {
	p := &j.progress
	if p.Skipped {
		return "it had begun to append to an older file before evt looked, so its first lines were not read"
	}
	for _, file := range p.Files {
		if file.Rewrites > p.Restarts {
			return file.Path + " was written anew meanwhile, so lines may be missed"
		}
	}
	return ""
}
