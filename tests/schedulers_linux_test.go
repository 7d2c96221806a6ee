//go:build realtools

package tests

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

func (b *box) startCluster(script string, programs ...string) {
	b.Helper()
	for _, program := range programs {
		b.need(program)
	}
	b.goOffline()
	b.launch(b.command(root + "/tests/testdata/clusters/" + script))
}

// do runs a script that must succeed, and returns its output.
func (b *box) do(script string) string {
	b.Helper()
	r := b.bash(script)
	if r.exit != 0 {
		b.Fatalf("%s: exit %d\n%s%s", script, r.exit, r.stdout, r.stderr)
	}
	return strings.TrimSpace(r.stdout)
}

func (b *box) awaitOutput(script, want string) {
	b.Helper()
	b.until(fmt.Sprintf("%q from %s", want, script), func() bool { return strings.TrimSpace(b.bash("sleep .1; "+script).stdout) == want })
}

func TestKubernetesRecipe(t *testing.T) {
	b := newBox(t)
	b.env = append(b.env, "KUBECONFIG="+b.path("kubeconfig"), "HOME="+b.dir)
	b.startCluster("kubernetes.sh", "etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl", "openssl")
	b.awaitOutput("[ -e kubeconfig ] && kubectl get namespace default -o name", "namespace/default")
	create := func(job, spec string) *running {
		b.write("job.yaml", fmt.Sprintf("{apiVersion: batch/v1, kind: Job, metadata: {name: %s}, spec: {backoffLimit: 0, %s"+
			"template: {spec: {restartPolicy: Never, containers: [{name: main, image: none}]}}}}", job, spec))
		b.do("kubectl create -f job.yaml")
		b.awaitOutput("kubectl get pods -o name -l job-name="+job+" | grep -c .", "1")
		return b.script("watch-k8s-job.sh", "default", job, "--every", "200ms", "--grace", "1s")
	}
	// There is no kubelet, so the test reports for it.
	report := func(job, phase, state string) {
		b.do(fmt.Sprintf(`kubectl patch $(kubectl get pods -o name -l job-name=%s) --subresource status --type merge `+
			`-p '{"status":{"phase":%q,"containerStatuses":[{"name":"main","image":"none","state":%s}]}}'`, job, phase, state))
	}

	r := create("good", "")
	r.await("Unschedulable no nodes")
	report("good", "Pending", `{"waiting":{"reason":"ImagePullBackOff","message":"Back-off pulling image"}}`)
	r.await("ImagePullBackOff Back-off pulling image")
	report("good", "Succeeded", `{"terminated":{"reason":"Completed","exitCode":0}}`)
	r.wait().is("DONE", 0)

	r = create("greedy", "")
	report("greedy", "Failed", `{"terminated":{"reason":"OOMKilled","exitCode":137}}`)
	r.wait().is("FAILED", 1).has("BackoffLimitExceeded", "OOMKilled 137")

	r = create("brief", "ttlSecondsAfterFinished: 0, ")
	r.frozen(func() {
		report("brief", "Succeeded", `{"terminated":{"reason":"Completed","exitCode":0}}`)
		b.awaitOutput("kubectl get job brief --ignore-not-found -o name", "")
	})
	r.wait().is("UNKNOWN", 3).has("ttlSecondsAfterFinished")
}

func (b *box) script(name string, args ...string) *running {
	b.Helper()
	return b.launch(b.command(filepath.Join(root, "scripts", name), args...))
}
