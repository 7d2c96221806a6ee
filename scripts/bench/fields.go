package main

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
)

// writeRecords makes a JSON log in which every line has every field, and one in 20,000 an error.
func writeRecords(name string, size int) {
	file := must(os.Create(name))
	out, random := bufio.NewWriter(file), rand.New(rand.NewPCG(3, 4))
	for written := 0; written < size; {
		level, status := "info", 200
		if random.IntN(20000) == 0 {
			level, status = "error", 503
		}
		written += must(fmt.Fprintf(out, `{"time":"2026-01-02T03:04:%02dZ","level":%q,"msg":"%s %s","http":{"path":"/api/%d","status":%d},"trace":"%016x","ms":%d}`+"\n",
			random.IntN(60), level, english[random.IntN(len(english))], english[random.IntN(len(english))], random.IntN(1e5), status, random.Uint64(), random.IntN(900)))
	}
	check(out.Flush())
	check(file.Close())
}

func fields() {
	writeRecords("small.jsonl", 32<<20)
	writeRecords("large.jsonl", 320<<20)
	header("Condition, on 32 MiB", "evt", "jq", "jq ÷ evt", "ten times the size ÷ evt")
	for _, c := range [][2]string{{"level == error", `.level == "error"`}, {"http.status >= 500", ".http.status >= 500"}} {
		evt := "exec evt --no-limits --quiet-eof --match-if '" + c[0] + "' <"
		t := race(5, evt+"small.jsonl", "exec jq -c 'select("+c[1]+")' small.jsonl", evt+"large.jsonl")
		mustAgree(c[0], t[0], t[1])
		row("`"+c[0]+"`", t[0].String(), t[1].String(), fmt.Sprintf("**%.0f**", t[1].over(t[0])), fmt.Sprintf("%.1f", t[2].over(t[0])))
	}
}
