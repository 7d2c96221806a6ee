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

func TestSlurmRecipeIsNotFooledByAnOldJobOfTheSameID(t *testing.T) {
	b := newBox(t)
	// Yesterday's job 7 completed. Today's is an array, and pending.
	b.program("sacct", `[ "$SLURM_TIME_FORMAT" = %s ] && at=999999000 || at='Ystday 23:10'; echo "7|COMPLETED|$at|0:0|sbatch old.sh"`)
	b.program("squeue", `[ "$SLURM_TIME_FORMAT" = %s ] && at=1000040000 || at=09:00:00; echo >>count
[ -n "$SQUEUE_PARTITION" ] || echo "queue|7_0|PENDING|$at|Priority"`)
	b.env = append(b.env, "SLURM_TIME_FORMAT=relative", "SQUEUE_PARTITION=other")
	r := b.script("watch-slurm.sh", "7", "--every", "10ms")
	b.until("three probes", func() bool { return len(b.read("count")) >= 3 || !r.alive() })
	r.stop()
}
