package tests

import (
	"path/filepath"
	"testing"
)

func (b *box) script(name string, args ...string) *running {
	b.Helper()
	return b.launch(b.command(filepath.Join(root, "scripts", name), args...))
}

func TestDevServerRecipe(t *testing.T) {
	b := newBox(t)
	b.write("index.php", "<?php echo 'hello';")
	address := "127.0.0.1:" + b.freePort()
	watch := func(command ...string) result {
		return b.script("watch-dev-server.sh", append([]string{"http://" + address}, command...)...).wait()
	}
	watch("sh", "-c", "echo 'listening on 3000'; echo 'webpack compiled with 1 error'; exec sleep 600").is("FAILED", 1)
	watch("sh", "-c", "echo 'ready in 9 ms'; echo 'Error: Cannot find module vite'; exit 1").is("FAILED", 1).has("Cannot find module")
	watch(b.need("php"), "-S", address).is("DONE", 0)
	b.run("wait", "--http", "http://"+address).is("DONE", 0)
}

func TestTrainingRecipeSeesEverySpellingOfNaN(t *testing.T) {
	b := newBox(t)
	for _, line := range []string{`{'loss': nan, 'epoch': 2}`, `{"loss": NaN}`, "Epoch 2 Loss: nan", "step 9 loss=NaN"} {
		b.run("run", "--failed-if", "loss == nan", "--", "echo", line).is("FAILED", 1).has(line)
	}
}
