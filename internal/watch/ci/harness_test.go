package ci

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"evt/emit"
	"evt/internal/watch/ci/citest"
	"evt/internal/watch/subject"
	"evt/internal/watch/subject/subjecttest"
)

const (
	shop    = "acme/shop"
	shopURL = "http://" + citest.Host + "/" + shop
	// timeout is when a trial's watch expires.
	timeout = 30 * time.Minute
)

var (
	epoch  = time.Date(2026, 3, 2, 10, 0, 0, 0, time.UTC)
	ours   = strings.Repeat("a1", 20)
	older  = strings.Repeat("b2", 20)
	newest = strings.Repeat("c3", 20)
)

// A scene is how a repository is from a number of seconds on.
type scene struct {
	from int
	repo citest.Repo
}

// A trial is a watch on a clock that moves only while it sleeps, so that a slow gh changes nothing.
type trial struct {
	*testing.T
	hub     *citest.Hub
	request *Request
	sink    subjecttest.Sink
	elapsed atomic.Int64
	scenes  []scene
}

// A ghMaker returns the gh for a trial.
type ghMaker func(*testing.T, *citest.Hub) runner

func newTrial(t *testing.T, gh ghMaker, scenes ...scene) *trial {
	tr := &trial{T: t, scenes: scenes}
	tr.hub = citest.Start(tr.now)
	t.Cleanup(tr.hub.Close)
	tr.request = &Request{gh: gh(t, tr.hub), clone: new(clone), now: tr.now, sleep: tr.sleep}
	tr.advance(0)
	return tr
}

func (tr *trial) took() time.Duration { return time.Duration(tr.elapsed.Load()) }

func (tr *trial) now() time.Time { return epoch.Add(tr.took()) }

func (tr *trial) advance(pause time.Duration) {
	tr.elapsed.Add(int64(pause))
	for len(tr.scenes) > 0 && time.Duration(tr.scenes[0].from)*time.Second <= tr.took() {
		tr.hub.Set(tr.scenes[0].repo)
		tr.scenes = tr.scenes[1:]
	}
}

func (tr *trial) sleep(_ context.Context, pause time.Duration) bool {
	tr.advance(min(pause, timeout-tr.took()))
	return tr.took() < timeout
}

// watch waits for a target, which is in acme/shop unless it says otherwise.
func (tr *trial) watch(t target) verdict {
	if t.host == "" {
		t.host = citest.Host
		t.repo = shop
	}
	return tr.verdictOf(&watcher{Request: tr.request, target: t})
}

func (tr *trial) verdictOf(s subject.Subject) verdict {
	outcome := s.Watch(tr.Context(), &tr.sink)
	lines := slices.Concat(subjecttest.Texts(outcome.Evidence), tr.sink.Notes)
	lines = append(lines, strings.Join(append([]string{outcome.Reason}, outcome.Details...), "; "))
	return verdict{tr.T, outcome.Word, strings.Join(lines, "\n")}
}

type verdict struct {
	*testing.T
	word emit.Word
	text string
}

// is checks the word, and that the text has each part, or lacks one that starts with !.
func (v verdict) is(word emit.Word, parts ...string) {
	v.Helper()
	if v.word != word {
		v.Errorf("want %q, got %q:\n%s", word, v.word, v.text)
	}
	for _, part := range parts {
		if unwanted, lacks := strings.CutPrefix(part, "!"); strings.Contains(v.text, unwanted) == lacks {
			v.Errorf("want %q of:\n%s", part, v.text)
		}
	}
}

// imitation does what gh api -i does, in a version that does not know --allow-escape-sequences.
func imitation(_ *testing.T, hub *citest.Hub) runner {
	return func(ctx context.Context, args []string, read func(io.Reader)) error {
		fail := func(words string) error {
			read(strings.NewReader(""))
			return exitError{code: 1, stderr: words}
		}
		if slices.Contains(args, "--allow-escape-sequences") {
			return fail("unknown flag: --allow-escape-sequences")
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, hub.URL+"/"+args[len(args)-1], nil)
		if err != nil {
			return err
		}
		if i := slices.Index(args, "-H"); i >= 0 {
			name, value, _ := strings.Cut(args[i+1], ": ")
			request.Header.Set(name, value)
		}
		response, err := hub.Client().Do(request)
		if err != nil {
			return fail(err.Error())
		}
		defer response.Body.Close()
		var output bytes.Buffer
		fmt.Fprintln(&output, response.Proto, response.Status)
		_ = response.Header.Write(&output)
		output.WriteString("\r\n")
		_, err = output.ReadFrom(response.Body)
		read(&output)
		if err != nil || response.StatusCode != http.StatusOK {
			return exitError{code: 1, stderr: fmt.Sprint("gh: ", response.Status, err)}
		}
		return nil
	}
}
