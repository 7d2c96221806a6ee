//go:build realtools

package tests

import "testing"

func TestStopAllSparesATmuxServer(t *testing.T) {
	b := newBox(t)
	tmux := b.need("tmux") + " -f /dev/null -S " + b.path("socket")
	b.bash("evt run -- "+tmux+" new -d sleep 600").is("DONE", 0)
	id := b.onlyJob()
	web := b.detach("web")
	b.run("stop", "--all").is("DONE", 0).has("web is stopped", "left alone", "evt stop "+id)
	b.mustBeGone(web)
	b.bash(tmux + " list-sessions").has("1 windows")
	b.run("stop", id).is("DONE", 0).has("left running is stopped")
	b.awaitNothingLeft()
}
