// Command evt watches a stream, a job, a probe or files, prints only what is
// worth acting on, and ends with one verdict.
package main

import (
	"os"

	"evt/internal/cli"
	"evt/internal/job"
	"evt/internal/proc"
)

func main() {
	if proc.IsKeeper(os.Args) {
		proc.Keep(os.Args, job.NewClerk)
		return
	}
	os.Exit(cli.Main(os.Args[1:]))
}
