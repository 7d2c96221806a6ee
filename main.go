// Command evt watches a stream, a job, a probe or files, prints only what is
// worth acting on, and ends with one verdict.
package main

import (
	"os"

	"evt/internal/cli"
	"evt/internal/keeper"
)

func main() {
	if keeper.IsKeeper(os.Args) {
		keeper.Main(os.Args)
		return
	}
	os.Exit(cli.Main(os.Args[1:]))
}
