package main

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// startSSHD starts a server on loopback with its default limits, and puts an ssh that leads there on the PATH.
func startSSHD() *exec.Cmd {
	dir := must(os.Getwd())
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	check(listener.Close())
	shell(`ssh-keygen -q -t ed25519 -N '' -f host_key && ssh-keygen -q -t ed25519 -N '' -f client_key`)
	write := func(name string, lines ...string) {
		check(os.WriteFile(name, []byte(strings.Join(lines, "\n")+"\n"), 0o700))
	}
	write("sshd_config", "ListenAddress "+address, "HostKey "+dir+"/host_key", "AuthorizedKeysFile "+dir+"/client_key.pub",
		"PidFile none", "StrictModes no", "UsePAM no", "PermitUserRC no", fmt.Sprintf("SetEnv TMPDIR=%s HOME=%[1]s", dir))
	write("known_hosts", fmt.Sprintf("[127.0.0.1]:%s %s", port, must(os.ReadFile("host_key.pub"))))
	write("ssh_config", "HostName 127.0.0.1", "Port "+port, "IdentityFile "+dir+"/client_key", "IdentitiesOnly yes",
		"UserKnownHostsFile "+dir+"/known_hosts")
	write("ssh", "#!/bin/sh", fmt.Sprintf(`exec %s -F %s/ssh_config "$@"`, must(exec.LookPath("ssh")), dir))
	if os.Getuid() == 0 {
		check(os.MkdirAll("/run/sshd", 0o755))
	}
	server := exec.Command("/usr/sbin/sshd", "-D", "-e", "-f", dir+"/sshd_config")
	check(server.Start())
	shell(`for i in $(seq 50); do ssh far true && exit; sleep 0.1; done; exit 1`)
	return server
}

func remoteJobs() {
	server := startSSHD()
	defer func() { _ = server.Process.Kill() }()
	const on = "--on far --cwd '~'"

	header("Over loopback ssh", "Median", "Worst")
	var latencies []time.Duration
	// The job is quiet for long enough that the keeper looks at it least often.
	for i, quiet := range timedSteps(2*time.Second, 47*time.Millisecond, 11) {
		latencies = append(latencies, untilVerdict(fmt.Sprint("far", i), on, quiet, 0))
	}
	spread("from a quiet job's exit to its verdict", latencies)

	header("Over loopback ssh", "Result")
	const megabytes = 400
	shell(fmt.Sprintf(`yes 'epoch 3 step 1200 loss=0.4812 lr=0.0003 tokens/s=48211' | head -c %d >big.log`, megabytes*1_000_000))
	speed := func(script string) float64 {
		began := time.Now()
		shell(script)
		return megabytes / time.Since(began).Seconds()
	}
	plain := speed(`ssh far 'cat ~/big.log' >copy.log; rm copy.log`)
	for _, flags := range []string{"--failed FATAL", "--failed-if 'loss == nan'"} {
		copied := speed(fmt.Sprintf("evt run %s %s -- cat big.log", on, flags))
		row("output copied, start included, with `"+flags+"`", fmt.Sprintf("%.0f MB/s, %.2f of ssh cat's", copied, copied/plain))
	}

	began := time.Now()
	shell(`echo finished >>big.log; evt follow --on far '~/big.log' --from start --done finished`)
	followed := megabytes / time.Since(began).Seconds()
	row("a log read by `follow --on`, start included", fmt.Sprintf("%.0f MB/s, %.2f of ssh cat's", followed, followed/plain))
	loginCost()

	const jobs = 16
	began = time.Now()
	shell(fmt.Sprintf(`for i in $(seq %d); do evt run -d %s --name many$i -- sh -c 'touch started.$$; exec sleep 600' & done; wait`, jobs, on))
	elapsed := time.Since(began)
	// This lets the keepers slow down, too.
	time.Sleep(3 * time.Second)
	started := len(must(filepath.Glob("started.*")))
	row(fmt.Sprintf("%d jobs started at once", jobs), fmt.Sprintf("%d run, after %.1f s", started, elapsed.Seconds()))

	const idleTime = 20 * time.Second
	before := treeTime(server.Process.Pid)
	time.Sleep(idleTime)
	share := (treeTime(server.Process.Pid) - before).Seconds() / idleTime.Seconds() / float64(started)
	row("an idle job's cost to the far side, sshd included", fmt.Sprintf("%.2f%% of a core", 100*share))
	shell(fmt.Sprintf(`evt stop $(seq -f many%%g %d)`, jobs))
}

// loginCost compares starts with and without the login environment, and takes off what the login shell needs by itself.
func loginCost() {
	const rounds = 21
	scripts := []string{
		`evt run -d --on far --login -- true`,
		`evt run -d --on far --no-login -- true`,
		`HOME=$PWD setsid -w "$(getent passwd "$(id -u)" | cut -d: -f7)" -l -i -c true`,
		// This is the last one, less the shell.
		`setsid -w true "$(getent passwd "$(id -u)" | cut -d: -f7)"`,
	}
	times := make([][]time.Duration, len(scripts))
	for range rounds {
		for i, script := range scripts {
			times[i] = append(times[i], timed(func() { shell(script) }))
			// The keeper is still clearing up.
			time.Sleep(150 * time.Millisecond)
		}
	}
	middle := func(i int) time.Duration {
		return slices.Sorted(slices.Values(times[i]))[rounds/2].Round(time.Millisecond)
	}
	loginShell := middle(2) - middle(3)
	added := middle(0) - middle(1) - loginShell
	row("reading the login environment", fmt.Sprintf("%s more than the shell's own %s, on a start of %s", added, loginShell, middle(1)))
}

// treeTime returns the CPU time of a process and its descendants, both living and reaped.
func treeTime(pid int) time.Duration {
	const firstTimeColumn, tick = 11, 10 * time.Millisecond
	// A short-lived process may be gone; its parent then has its time.
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return 0
	}
	var total time.Duration
	columns := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	for _, ticks := range columns[firstTimeColumn:][:4] {
		total += time.Duration(must(strconv.Atoi(ticks))) * tick
	}
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid))
	for child := range strings.FieldsSeq(string(children)) {
		total += treeTime(must(strconv.Atoi(child)))
	}
	return total
}
