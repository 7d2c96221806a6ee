package main

import "strings"

// living times a look at a running job, beside tail on the same log.
func living() {
	shell(`evt run -d --name big -- sh -c 'yes "step 5/100 $(printf %090d 0)" | head -c 200M; echo; echo >written; exec sleep 600'
until [ -e written ]; do sleep 0.1; done; sleep 2`)
	defer shell("evt stop big")
	const rounds = 21
	commands := []string{"evt logs big", "evt logs big -n 10000", "tail -n 40 records/jobs-*/big-*/output.log"}
	var scripts []string
	for _, command := range commands {
		scripts = append(scripts, "{ "+command+" || exit 2; }")
	}
	header("On a running job with 200 MiB of output", "Median")
	for i, timing := range race(rounds, scripts...) {
		command, _, _ := strings.Cut(commands[i], " records/")
		row("`"+command+"`", timing.String())
	}
}
