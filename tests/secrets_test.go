package tests

import (
	"strings"
	"testing"
)

// leaky prints made-up secrets of each sort, all of which have "Madeup", and one is known only from the environment.
const leaky = `echo "connecting to postgres://app:Madeup/1@db/shop"
echo "Error: 401 for ghp_Madeup0Madeup0Madeup0Madeup"
echo "sent api_key=Madeup1Madeup1Madeup1"
echo "Error: the vault refused $VAULT_PASSWORD"
`

func newLeakyBox(t *testing.T) *box {
	b := newBox(t)
	b.write("leaky.sh", leaky)
	return b
}

func TestSecretsReachNothingThatEvtPicks(t *testing.T) {
	b := newLeakyBox(t)
	// Only the job has the variable, as when a hook or another shell asks.
	job := b.with("VAULT_PASSWORD=Madeup-42", grokID+"=s")
	masked := func(r result) { t.Helper(); r.has("***").lacks("Madeup") }

	masked(job.job("sh leaky.sh; exit 1").wait().is("FAILED", 1))
	masked(job.job("sh leaky.sh; exit 1", "--json").wait())
	masked(job.job("seq 100; sh leaky.sh").wait().is("DONE", 0))
	masked(job.job("sh leaky.sh", "--failed", "vault").wait().is("FAILED", 1))
	masked(job.bash("sh leaky.sh | evt why"))
	masked(job.bash("sh leaky.sh | evt --failed vault").is("FAILED", 1))
	masked(job.run("poll", "--failed", "vault", "--", "sh", "leaky.sh").is("FAILED", 1))
	masked(job.run("wait", "--ready", "sh leaky.sh; exit 1", "-t", "3s").is("EXPIRED", 124))

	job.startNamed("leak", "sh leaky.sh; exit 1")
	b.until("the job has failed", func() bool { return strings.Contains(b.run("jobs").stdout, "exit 1") })
	masked(b.startHook("grok", "s", endOfTurn).wait().reason())
	masked(b.run("wait", "leak").is("FAILED", 1))
	masked(b.run("check", "leak").is("FAILED", 1))
	masked(job.run("why", "leak"))
	masked(b.run("jobs", "--json"))
}

func TestSecretsStayInWhatTheUserAsksFor(t *testing.T) {
	b := newLeakyBox(t)
	b.job("sh leaky.sh; exit 1", "--name", "leak", "--match", "api_key").wait().is("FAILED", 1).has("api_key=Madeup1", "ghp_***")
	b.run("logs", "leak").has("app:Madeup/1@db", "ghp_Madeup0")
}

func TestSecretAtTheCutOfALongLineIsMasked(t *testing.T) {
	b := newBox(t)
	for pad := 270; pad < 320; pad += 7 {
		b.filter("Error: "+strings.Repeat("x", pad)+" postgres://app:"+strings.Repeat("Madeup", 9)+"@db "+strings.Repeat("y ", 300)+"\n", "why").lacks("Mad")
	}
}

func TestColourCodesThatGhSpellsOutAreRemoved(t *testing.T) {
	newBox(t).filter("^[[31;1merror^[[0m: no such table^[[K\n", "why").has("error: no such table\n")
}
