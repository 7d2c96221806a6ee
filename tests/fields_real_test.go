//go:build realtools

package tests

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestFieldsOfRealLoggers(t *testing.T) {
	var structured strings.Builder
	for _, handler := range []slog.Handler{slog.NewJSONHandler(&structured, nil), slog.NewTextHandler(&structured, nil)} {
		slog.New(handler).Info("calm, status=500", slog.Group("http", "status", 200))
		slog.New(handler).Info("wanted", slog.Group("http", "status", 503))
		slog.New(handler).Error("wanted")
	}
	for name, c := range map[string]struct {
		needs, command, condition string
		lines                     int
	}{
		"slog": {"cat", "cat slog.log", "level == error or http.status >= 500", 4},
		"pino": {"pino", `node -e 'const l = require("pino")(); l.info({res: {code: 200}}, "calm"); l.info({res: {code: 500}}, "wanted"); l.error(new Error("wanted"))'`, "level >= 50 or res.code == 500", 2},
		"logging": {"python3", `python3 -c 'import json, logging
logging.basicConfig(level="INFO", format="%(asctime)s %(levelname)s %(name)s: %(message)s")
logging.info("calm val_loss=11 loss=%s", 0.5); logging.info("wanted Loss: %e", 1200); logging.info("wanted %s", json.dumps({"loss": float("nan")}))'`, "loss > 10", 2},
		"a trainer": {"python3", `python3 -c 'for loss, note in (0.5, "calm"), (float("nan"), "wanted"), (float("inf"), "wanted"): print({"eval_loss": 99, "loss": loss, "note": note})'`, "loss > 10", 2},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBox(t)
			b.need(c.needs)
			b.write("slog.log", structured.String())
			r := b.bash(c.command+" 2>&1 | evt --no-limits --match-if '"+c.condition+"'").is("ENDED", 0).lacks("calm")
			if strings.Count(r.lines(), "\n") != c.lines {
				t.Errorf("got %s", r.stdout)
			}
		})
	}
}

func TestFieldsAgreeWithJQ(t *testing.T) {
	b := newBox(t)
	b.need("jq")
	random := rand.New(rand.NewPCG(3, 13))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var object func(depth int) string
	object = func(depth int) string {
		var members []string
		for range random.IntN(5) {
			value := pick("1", "-2.5", "1e1", "10", "500", "0.98", `"ok"`, `"bad"`, `"a\"b\\"`, `"n=500 \"n\":500"`, `"\u00e9"`, "null", "true", "[1,{\"n\":500}]")
			if depth > 0 && random.IntN(3) == 0 {
				value = object(depth - 1)
			}
			members = append(members, fmt.Sprintf("%q:%s%s", pick("n", "m", "s", "o", "nn", "o_n"), pick("", " "), value))
		}
		return "{" + strings.Join(members, pick(",", ", ")) + "}"
	}
	var log string
	for i := range 2000 {
		log += fmt.Sprintf(`{"id":%d,"top":1,%s`, i, strings.TrimPrefix(object(2), "{")) + "\n"
	}
	b.write("a.jsonl", strings.ReplaceAll(log, ",}", "}"))
	comparison := func() (ours, theirs string) {
		name, operator := pick("n", "m", "s", "o.n", "o.o.s"), pick("==", "!=", "<", "<=", ">", ">=")
		value, sort := pick("10", "1", "0.98", "-2.5", "500"), "numbers"
		if strings.Contains(operator, "=") && operator[0] != '<' && operator[0] != '>' {
			value, sort = pick(value, `"ok"`, `"é"`, "true"), "."
		}
		path, _ := json.Marshal(strings.Split(name, "."))
		// A line without the field never fits.
		return name + " " + operator + " " + value, fmt.Sprintf("any(select(any(paths; . == %s)) | getpath(%[1]s) | %s; . %s %s)", path, sort, operator, value)
	}
	selected := 0
	for range 25 {
		ours, theirs := comparison()
		for range random.IntN(3) {
			word := pick(" and ", " or ")
			a, b := comparison()
			ours, theirs = "("+ours+")"+word+a, "("+theirs+")"+word+b
		}
		want := b.launch(b.command("jq", "select("+theirs+") | .id", "a.jsonl")).wait()
		b.write("got", b.filter(b.read("a.jsonl"), "--no-limits", "--quiet-eof", "--match-if", ours).stdout)
		if selected += len(want.stdout); want.stderr != "" || b.bash("jq .id got").stdout != want.stdout {
			t.Errorf("%s differs from %s %s", ours, theirs, want.stderr)
		}
	}
	if selected < 1000 {
		t.Error("too little was selected")
	}
}
