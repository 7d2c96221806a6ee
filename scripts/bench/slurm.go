package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// slurm counts the commands by which waiting jobs ask a real controller. It takes root, for a network of the cluster's own.
func slurm() {
	dir := must(os.Getwd())
	check(os.Setenv("SLURM_CONF", dir+"/slurm.conf"))
	const boot = `ip link set lo up; ip address add 127.0.0.2/8 dev lo; touch offline; exec "$0"`
	cluster := exec.Command("unshare", "--net", "sh", "-c", boot, root+"/tests/testdata/clusters/slurm.sh")
	cluster.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	check(cluster.Start())
	defer func() { _ = syscall.Kill(-cluster.Process.Pid, syscall.SIGKILL) }()
	for _, program := range []string{"sacct", "sbatch", "scancel", "scontrol", "sinfo", "squeue"} {
		script := fmt.Sprintf("#!/bin/sh\necho >>%s/calls.$JOB\nexec nsenter --net=/proc/%d/ns/net %s \"$@\"\n", dir, cluster.Process.Pid, must(exec.LookPath(program)))
		check(os.WriteFile(program, []byte(script), 0o700))
	}
	shell(`for i in $(seq 100); do [ -e offline ] && [ "$(timeout 2 sinfo -ho %T)" = idle ] && exit; sleep 0.5; done; exit 1`)

	jobs := [][2]string{{"queued", "--hold"}, {"running", ""}, {"array", "--array 0-99%2"}}
	for _, job := range jobs {
		shell(fmt.Sprintf(`JOB=%s evt run -d --name %[1]s -- sbatch %s --wrap 'while sleep 1; do echo step; done'`, job[0], job[1]))
	}
	calls := func(job string) int { return strings.Count(string(must(os.ReadFile("calls."+job))), "\n") }
	const laterMinutes = 3
	time.Sleep(time.Minute)
	first := map[string]int{}
	for _, job := range jobs {
		first[job[0]] = calls(job[0])
	}
	time.Sleep(laterMinutes * time.Minute)
	header("Slurm job", "Commands in its first minute", "In each later minute")
	for _, job := range jobs {
		name := job[0]
		row(name, fmt.Sprint(first[name]), fmt.Sprintf("%.1f", float64(calls(name)-first[name])/laterMinutes))
	}
	shell("evt stop --all")
}
