#!/bin/sh
# Runs a one-node Slurm cluster with accounting in the current folder, for a network that has only loopback.
set -eu
PATH=$PATH:/usr/sbin
host=$(hostname -s)
mkdir -p state spool
chmod 755 .
mungekey --create --keyfile "$PWD/munge.key"
munged --foreground --force --key-file "$PWD/munge.key" --socket "$PWD/munge" --pid-file "$PWD/munged.pid" --seed-file "$PWD/munge.seed" &
mariadb-install-db --no-defaults --datadir="$PWD/db" --user=root --skip-test-db >/dev/null
mariadbd --no-defaults --datadir="$PWD/db" --user=root --socket="$PWD/db.sock" --bind-address=127.0.0.1 --skip-grant-tables --innodb-flush-log-at-trx-commit=0 &

cat >slurmdbd.conf <<END
AuthType=auth/munge
AuthInfo=socket=$PWD/munge
DbdHost=localhost
SlurmUser=root
PidFile=$PWD/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
END
chmod 600 slurmdbd.conf
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$PWD/munge
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/slurmctld.pid
SlurmdPidFile=$PWD/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=2
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass=$PWD/munge
NodeName=node NodeHostname=$host NodeAddr=127.0.0.1 CPUs=16
PartitionName=all Nodes=node Default=YES
END

until mariadb-admin --no-defaults --socket="$PWD/db.sock" ping >/dev/null 2>&1; do sleep .1; done
slurmdbd -D &
until sacctmgr show cluster >/dev/null 2>&1; do sleep .1; done
slurmctld -D &
slurmd -D -N node &
wait
