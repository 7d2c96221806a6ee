//go:build realtools

package tests

import (
	"fmt"
	"strings"
	"syscall"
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

// counted records each call of a program, and returns a wait for two more of them.
func (b *box) counted(program string) (awaitCalls func()) {
	b.program(program, fmt.Sprintf(`echo >>%s; exec %s "$@"`, b.path("calls"), b.need(program)))
	return func() {
		b.Helper()
		before := len(b.read("calls"))
		b.until("calls of "+program, func() bool { return len(b.read("calls")) > before+3 })
	}
}

func (r *running) expectSilence(when string) {
	r.b.Helper()
	if !r.alive() || r.stdout.String() != "" {
		r.b.Fatalf("it spoke %s: %s", when, &r.stdout)
	}
}

func TestSlurmRecipe(t *testing.T) {
	b := newBox(t)
	b.env = append(b.env, "SLURM_CONF="+b.path("slurm.conf"))
	b.startCluster("slurm.sh", "slurmctld", "slurmd", "slurmdbd", "munged", "mariadbd")
	b.awaitOutput("[ -e slurm.conf ] && timeout 2 sinfo -ho %T", "idle")
	awaitProbes := b.counted("sacct")
	submit := func(args string) string { return b.do("sbatch --parsable " + args) }
	watch := func(args ...string) *running {
		cmd := b.command(root+"/scripts/watch-slurm.sh", append(args, "--every", "200ms")...)
		// Settings from a user's profile must change nothing.
		cmd.Env = append(cmd.Env, "SLURM_TIME_FORMAT=relative", "SQUEUE_NAMES=other")
		return b.launch(cmd)
	}
	hasty := func(args ...string) result { return watch(append(args, "--grace", "1ms")...).wait() }
	forgotten := func(job string) { b.awaitOutput("squeue -h -t all -o %F | grep -cx "+job, "0") }
	const held = `--wrap 'until [ -e go ]; do sleep .2; done'`

	b.write("array.sh", "#!/bin/sh\n#SBATCH --array=1-2\n")
	failing, whole, unsized := submit("--wrap 'exit 3'"), submit("--array 0-4:2,7%2 --wrap true"), submit("array.sh")
	blocked, thinned := submit("--dependency afterok:"+failing+" --wrap true"), submit("--hold --array 0-2 --wrap true")
	b.do("scancel " + thinned + "_2; scontrol release " + thinned)
	watch(failing).wait().is("FAILED", 1).has(failing + " FAILED")
	watch(blocked).wait().is("FAILED", 1).has("DependencyNeverSatisfied")
	watch(whole).wait().is("DONE", 0).has("4 of 4")
	watch(unsized, "2").wait().is("DONE", 0)
	hasty(unsized).is("UNKNOWN", 3).has("give the number of tasks")
	forgotten(thinned)
	watch(thinned, "--grace", "8s").wait().is("UNKNOWN", 3).has("only 2 of 3 tasks")
	hasty("999").is("UNKNOWN", 3).has("does not know")
	forgotten(failing)
	watch(failing).wait().is("FAILED", 1).has("3:0")

	// Accounting says NODE_FAIL of a job that the controller has requeued.
	requeued := submit(held)
	r := watch(requeued)
	b.awaitOutput("squeue -ho %T -j "+requeued, "RUNNING")
	b.do("scontrol update nodename=node state=down reason=test")
	b.awaitOutput("sacct -DXnPo State -j "+requeued+" | head -n 1", "NODE_FAIL")
	awaitProbes()
	r.expectSilence("of a requeued job")
	b.do("scancel " + requeued)
	r.wait().is("FAILED", 1).has("CANCELLED")
	b.do("scontrol update nodename=node state=resume")

	// A controller that has lost its state gives out the ids again.
	b.do("scancel " + blocked)
	b.must(syscall.Kill(b.processesIn("slurmctld.pid", 1)[0].Pid, syscall.SIGKILL))
	b.shell("rm state/job_state*; PATH=$PATH:/usr/sbin; exec slurmctld -D -c")
	b.awaitOutput("timeout 2 scontrol ping >/dev/null && echo up", "up")
	if again := submit("--hold --wrap true"); again != failing {
		t.Fatalf("the id is %s, want %s", again, failing)
	}
	r = watch(failing)
	awaitProbes()
	r.expectSilence("of an old job with the same id")
	b.do("scontrol release " + failing)
	r.wait().is("DONE", 0)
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
