package field

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

func TestFits(t *testing.T) {
	for expression, c := range map[string]struct{ fit, others []string }{
		"loss > 10": {
			[]string{
				`{"loss": 11}`, `12:00 INFO {"step":1,"loss":"1.2e+03"} ok`, `{"loss": NaN}`, `{"loss":1,"loss":Infinity}`, "step=1 loss=10.5", "Loss: nan",
				"{'loss': 97%, 'a': 1}", "[3/9, loss = 1,024.5]", "{'loss': np.float64(12.5)}", "loss: tensor(11., device='cuda:0')", "final loss: 12.", `  "loss": 12,`,
				`loss=12 {"a":1}`, "--loss=12", "loss=-nan", `{x} {"loss":12}`,
			},
			[]string{
				`{"loss": 9}`, "val_loss=12", "val/loss=12", "val.loss=12", "loss_scale=12", "loss=high", "loss=12ms", "loss::12", "loss=", "loss=1,20",
				`{"a":{"loss":12}}`, `{"msg":"loss=12"}`, `{"loss": 12, "ste`, `{"a": {"loss": 12}, "b`, `{"a":?,"b":{"loss":12}}`, `msg="was loss=12" loss=1`,
				"{'val loss': 12}", `{"loss":[12]}`, `{"loss":null}`, `[{"loss":12}]`,
			},
		},
		"train_loss == nan": {
			[]string{
				"v_num=0, train_loss=nan.0]", "iter 10: train_loss nan, time 120ms", "train_loss\tNaN", "train_loss: tensor([nan])", "train_loss tensor([[nan]], device='cuda:0')",
				"{'train_loss': Array(nan, dtype=float32)}", "train_loss=array([nan], dtype=float32)", "train_loss: tf.Tensor(nan, shape=(), dtype=float32)",
				"train_loss=Decimal('NaN')", "train_loss: [nan]", "train_loss=-nan(ind)", "train_loss=nan%", "| train_loss   nan | ppl nan", "[00:01<?, ?it/s, train_loss=nan]",
			},
			[]string{"train_loss nanny", "train_loss is nan", "train_loss=0.3 nan", "train_loss 0.3, nan", "train_loss=inf.0", "--train_loss nan", `msg="train_loss nan"`},
		},
		"loss >= 100": {
			[]string{"loss 100", "loss=inf.0", "loss 1e3.", "loss=1,000", "loss=1234,567", "loss=1.234,5", "loss=100,5,b=1", "loss 3 of them, loss=100", "loss=100,acc=1"},
			[]string{"loss=0,523", "loss=-inf.0", "loss=99,99", "loss=0.523,100", "loss=100,2,3", "loss=tensor([100., 1.])", "loss 100 times, loss=3", "loss 100th", "kind=loss 100", `loss "100"`},
		},
		"loss == 0.75":  {[]string{"loss=0,75", `{"loss":"0,75"}`, "loss 7,5e-01", "loss=0,750"}, []string{"loss=0", "loss=75"}},
		"epoch >= 1000": {[]string{"Epoch 1000/1000", "epoch=1000/2000:", "Epoch [1000/1000], Loss: 1", "epoch 1,000/1,000", `{"epoch":"1000/1000"}`}, []string{"Epoch 3/1000", "epoch=2024/01/02", "train.py --epoch 1000"}},
		"ready == 1/1":  {[]string{"ready=1/1"}, []string{"ready=1/2", "ready=1"}},
		"status >= 500": {
			[]string{"path=/o?status=200 status=503", "status=503 path=/o?status=200", `"GET /o?a=1" status=503`, "url=/o?a=1,status=503", "ok? status=503"},
			[]string{"path=/o?status=503 status=200", "GET /o?a=1&status=503", "GET /o?a=1&amp;status=503", "http://h/?q=status:503", `{"url":"/o?status=503"}`},
		},
		"status != pending": {[]string{"status=1"}, []string{"exit status 1"}},
		"duration > 500ms": {
			[]string{"duration=1.2s", "duration: 1200.5 ms  statement: x", `{"duration":"1m30s"}`, "duration 2 minutes.", "duration=500001µs", "duration=0,6s", "duration=nan"},
			[]string{"duration=0.5s", "duration=1200", "duration=499ms", "duration=12MB", "duration=1 step"},
		},
		"duration > 500":                {[]string{"duration: 1200.5 ms"}, []string{"duration=1200ms"}},
		"duration == 1.1s":              {[]string{"duration=1100ms", "duration=1.1s"}, []string{"duration=1.1"}},
		"state == failed":               {[]string{"state=Failed(1)"}, []string{"state=Float(1)"}},
		"val.acc>=0.98":                 {[]string{`{"val":{"acc":0.98}}`, `{"val.acc":1}`, "val.acc=0.99"}, []string{`{"acc":1}`, `{"val":{"acc":0.9}}`}},
		".items.1.state == ok":          {[]string{`{"items":[1,{"state":"OK"}]}`}, []string{`{"items":[{"state":"ok"}]}`}},
		"0.state == ok":                 {[]string{`[{"state":"ok"}]`}, []string{`{"state":"ok"}`}},
		"loss == nan":                   {[]string{`{"loss":NaN}`, "{'loss': nan}"}, []string{"loss=1", "nan"}},
		"level != info":                 {[]string{"level=WARN", `{"level":30}`, `{"level":{}}`}, []string{"level=INFO", "no such field"}},
		"status == 500":                 {[]string{`{"status":"500"}`, "status=5e2"}, []string{"status=5000"}},
		"id == 9007199254740993":        {[]string{"id=9007199254740993"}, []string{"id=9007199254740992"}},
		`msg == "disk é/full"`:          {[]string{`{"msg":"Disk \u00e9\/full"}`, `msg="disk é/full"`}, []string{"msg=disk é/full"}},
		`version == "1.10"`:             {[]string{`{"version":"1.10"}`, `{"version":1.10}`, "version=1.10", "version 1.10"}, []string{`{"version":"1.1"}`, "version=1.100"}},
		`version != '1.10'`:             {[]string{"version=1.1"}, []string{"version=1.10"}},
		`id == "007"`:                   {[]string{"id=007"}, []string{"id=7", "id=007/9"}},
		`sha == "1e3"`:                  {[]string{"sha=1E3"}, []string{"sha=1000"}},
		`cpu == "60m"`:                  {[]string{"cpu=60m"}, []string{"cpu=1h"}},
		`took == '2 minutes'`:           {[]string{"took=120s", "took 2 minutes"}, []string{"took=2"}},
		`status >= "500"`:               {[]string{"status=1000"}, []string{"status=60"}},
		"a == 1 or b == 1 and c == 1":   {[]string{"a=1", "b=1 c=1"}, []string{"b=1"}},
		"(a == 1 OR b == 1) and c == 1": {[]string{"a=1 c=1"}, []string{"a=1"}},
	} {
		condition, err := Parse(expression, false)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range slices.Concat(c.fit, c.others) {
			if want := slices.Contains(c.fit, text); condition.Fits([]byte(text)) != want {
				t.Errorf("%s on %s: want %v", expression, text, want)
			}
			checkShortcuts(t, condition, []byte(text))
		}
	}
}

func TestFieldOfAnUnfinishedLineNeedsASeparator(t *testing.T) {
	for expression, c := range map[string]struct{ fit, others []string }{
		"loss == nan": {
			[]string{"3/9 [00:01<00:02, loss=nan]", "loss=nan, lr=0.", "loss: nan ", "loss nan,", "loss=tensor(nan)", `{"loss": NaN} and`},
			[]string{"loss=nan", "loss nan", "loss=tensor(nan", `{"loss": NaN, "st`},
		},
		"step == 1":         {[]string{"step=1 ", "step=1, ", "step 1/9 loss", "step=[1]"}, []string{"step=1", "step=1,", "step=1.", "step=[1", `step="1`}},
		"took > 1m":         {[]string{"took=5 m,", "took=5m "}, []string{"took=5 m", "took=5m"}},
		"state != running":  {[]string{`state="not yet" `, "state=over;"}, []string{"state=run", `state="run `}},
		"a == 1 and b == 2": {[]string{"a=1 b=2 c=3"}, []string{"a=1 b=2"}},
		"a == 1 or b == 2":  {[]string{"a=1 b=2"}, []string{"a=0 b=2"}},
	} {
		condition, err := Parse(expression, false)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range slices.Concat(c.fit, c.others) {
			if want := slices.Contains(c.fit, text); condition.FitsUnfinished([]byte(text)) != want {
				t.Errorf("%s on %s: want %v", expression, text, want)
			}
		}
	}
}

func TestNaNNeverBringsSuccess(t *testing.T) {
	for _, expression := range []string{"loss < 1", "loss >= 1", "loss != 1", "loss == nan"} {
		if c, err := Parse(expression, true); err != nil || c.Fits([]byte("loss=nan")) {
			t.Errorf("%s fits, or %v", expression, err)
		}
	}
}

func TestMistakesNameThePlaceAndTheFix(t *testing.T) {
	for expression, want := range map[string]string{
		"": "at the end: expected a field", "loss": "at the end: expected one of", "loss = 1": "column 6, `=`: expected one of ==", "loss >": "expected a value",
		"a > b": "needs a plain number", "a > 1 && b > 1": "write and", "(a > 1": "closing bracket", "a > 1)": "no bracket", "a == b c": "in quotes",
		"a == 'b": "never closed", "a[0] == 1": "items.0", "a == 1 and": "expected a field", strings.Repeat("(", 1e6): "nest 100 deep",
	} {
		if _, err := Parse(expression, false); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", expression, err, want)
		}
	}
}

// checkShortcuts holds that neither the hints nor mayFit hide a line that fits.
func checkShortcuts(t *testing.T, c *Condition, text []byte) {
	t.Helper()
	record := Read(text)
	fits := c.combine(func(c *comparison) answer { return c.judge(record) }) == yes
	// No writer escapes plain ASCII.
	if bytes.Contains(text, []byte(`\u00`)) && !bytes.Contains(text, []byte(`\u00e9`)) {
		return
	}
	hinted := slices.ContainsFunc(c.Hints(), func(word string) bool {
		return strings.Contains(strings.ToLower(strings.ToUpper(string(text))), strings.ToLower(word))
	})
	if fits && (!hinted || !c.Fits(text)) {
		t.Errorf("%q fits %+v, but hinted is %v", text, c, hinted)
	}
}

func FuzzCondition(f *testing.F) {
	f.Add("a.b > 1 or (c == 'x y' and d != 2)", `t=1 {"a":{"b":NaN},"c":"x y"} d: 3`)
	f.Add("loss <= 97%", `{'loss': np.float64(1,000.5)} msg="a\" loss=1"`)
	f.Fuzz(func(t *testing.T, expression, text string) {
		if c, err := Parse(expression, false); err == nil && !strings.ContainsAny(expression, "[{") {
			checkShortcuts(t, c, []byte(text))
		}
	})
}

func FuzzChecker(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-0.5e+10,true,null,{}],"b\u00e9\n":"x"}`, "12345 ", "01", `[1,]`, `{"a":1,}`, `"\u12G4"`, "1e", "[] []", "-", `{"a" 1}`, "[1}"} {
		f.Add([]byte(seed), uint8(3))
	}
	f.Fuzz(func(t *testing.T, text []byte, size uint8) {
		var c Checker
		taken := 0
		for piece := range slices.Chunk(text, int(size)+1) {
			taken += c.Take(piece)
		}
		got := c.Whole() && len(trimBlanks(text[taken:])) == 0
		if got != json.Valid(text) && !bytes.Contains(text, []byte("NaN")) && !bytes.Contains(text, []byte("Infinity")) {
			t.Errorf("%q: got %v", text, got)
		}
	})
}

func TestOnlyAQuotedDecimalCannotBeOrdered(t *testing.T) {
	for text, refused := range map[string]bool{`a == 1 or v >= "3.11"`: true, `v >= "3"`: false, `v == "3.11"`: false, `v >= 3.11`: false} {
		c, err := Parse(text, false)
		if err != nil || (c.Vet() != nil) != refused {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
