package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"time"

	"evt/internal/watch/ci/citest"
)

// ci times the verdict on a pull request that failed an hour ago. Its peer only fetches the log and
// explains it, which takes knowing the job. It needs gh 2.97 or later, and talks only to a stand-in.
func ci() {
	hub := citest.Start(time.Now)
	defer hub.Close()
	for _, variable := range hub.Environment(must(os.Getwd())) {
		name, value, _ := strings.Cut(variable, "=")
		check(os.Setenv(name, value))
	}
	head := strings.Repeat("a", 40)
	failed := citest.Run{ID: 1, State: "failure", Jobs: []citest.Job{{Name: "test", State: "failure", LogFile: "job.log"}}}
	hub.Set(citest.Repo{
		Name: "acme/shop", Age: time.Hour, Branches: map[string]string{"topic": head},
		Pulls:  []citest.Pull{{Number: 7, Branch: "topic", Head: head}},
		Checks: map[string]citest.Checks{head: {Runs: []citest.Run{failed}}},
	})
	const (
		pull  = "http://" + citest.Host + "/acme/shop/pull/7"
		fetch = "gh api --allow-escape-sequences repos/acme/shop/actions/jobs/1000/logs"
	)

	header("A failed job's log", "`evt ci`", "`gh api` into `evt why`", "Peak memory of `evt ci`", "Of `evt why`")
	for _, megabytes := range []int{1, 100} {
		writeJobLog("job.log", megabytes<<20)
		times := race(5, "evt ci "+pull, fetch+" | evt why")
		if !bytes.Contains(times[0].output, []byte(citest.Cause)) {
			panic("no cause in: " + string(times[0].output))
		}
		row(fmt.Sprint(megabytes, " MiB"), times[0].String(), times[1].String(), peakMemory(":", "ci", pull), peakMemory(fetch, "why"))
	}
}

func writeJobLog(name string, size int) {
	var log bytes.Buffer
	for i := 0; log.Len() < size; i++ {
		fmt.Fprintf(&log, "2026-03-02T09:59:00.0000000Z \x1b[32mok\x1b[0m  \tshop/%s/part%d\t0.%03ds\n", english[i%len(english)], i, i%1000)
	}
	log.WriteString(strings.TrimPrefix(citest.Log, "\ufeff"))
	check(os.WriteFile(name, log.Bytes(), 0o600))
}
