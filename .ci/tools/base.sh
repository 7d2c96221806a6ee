# shellcheck shell=bash disable=SC2154
# Linters, packagers, and the compilers, runners, servers and schedulers that many tests use.
export PATH=$tools/programs/bin:$tools/lint:$tools/node/node_modules/.bin:$PATH:/usr/sbin
export NODE_PATH=$tools/node/node_modules

debian openssh-server openssh-client logrotate mandoc shellcheck zsh fish tcsh busybox procps iproute2 jq openssl gcc libc6-dev \
	ruby php-cli default-jdk-headless junit4 qemu-user lintian slurmctld slurmd slurmdbd slurm-client munge mariadb-server
command -v cargo >/dev/null || debian cargo
conda "$tools/programs" gh=2.102 nodejs=24 python=3.12 pytest=9.1 uvicorn=0.54 watchfiles=1.1 kubernetes-server=1.34 kubernetes-client=1.34 etcd=3.4
node_modules "$tools/node" vite@8.4.6 vitest@5.1.2 jest@30.5.2 mocha@12.0.3 pino@10.4.0
once "$tools/lint" env GOBIN="$tools/lint" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
