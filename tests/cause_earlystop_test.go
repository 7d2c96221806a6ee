package tests

import "testing"

func TestCommandThatStopsEarlyGetsNoRunnersCount(t *testing.T) {
	b := newBox(t)
	const runner = `runner() { seq -f 'built %g' 99; printf '  1 failing\n\n  1) sorts:\n     Error: no menu\n      at it (a.js:2:9)\n'; exit 1; }; `
	b.job(runner + "runner").wait().has("the runner counted 1 failure")
	b.job(runner + "runner --bail").wait().has("no menu").lacks("the runner counted")
}
