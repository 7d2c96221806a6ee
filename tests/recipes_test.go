package tests

import (
	"testing"
)

func TestTrainingRecipeSeesEverySpellingOfNaN(t *testing.T) {
	b := newBox(t)
	for _, line := range []string{`{'loss': nan, 'epoch': 2}`, `{"loss": NaN}`, "Epoch 2 Loss: nan", "step 9 loss=NaN"} {
		b.run("run", "--failed-if", "loss == nan", "--", "echo", line).is("FAILED", 1).has(line)
	}
}
