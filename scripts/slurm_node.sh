#!/usr/bin/env bash
# Runs a command beside a real one-node SLURM, and then stops it. Needs root, and Debian's slurm-wlm, munge and iproute2.
# Usage: scripts/slurm_node.sh COMMAND...
# The daemons live in network and mount namespaces of their own: they can reach only loopback, and
# /etc/slurm is replaced for them alone.
set -euo pipefail
if [ "${1:-}" != --inside ]; then
  exec unshare --net --mount "$0" --inside "$@"
fi
shift

state=$(mktemp -d)
stop() {
  scancel --user root 2>/dev/null || true
  cat "$state"/*.pid 2>/dev/null | xargs -r kill 2>/dev/null || true
  sleep 1
  umount /etc/slurm
  rm -rf "$state"
}
chmod 755 "$state"
mkdir -p "$state"/{etc,controller,node}
mount --bind "$state/etc" /etc/slurm # a job step drops SLURM_CONF, so the config must be in its usual place
trap stop EXIT
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, SLURM's look-up finds no usable address

host=$(hostname -s)
echo "CgroupPlugin=cgroup/v1" > /etc/slurm/cgroup.conf
cat > /etc/slurm/slurm.conf <<CONFIG
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=$(env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc) RealMemory=$(free -m | awk '/^Mem/ {print $2 - 500}')
PartitionName=test Nodes=ALL Default=YES State=UP
CONFIG

(umask 077 && head -c 1024 /dev/urandom > "$state/munge.key")
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" --pid-file "$state/munged.pid" \
  --log-file "$state/munged.log" --seed-file "$state/munged.seed"
slurmctld
slurmd
for _ in $(seq 30); do
  if [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ]; then
    "$@"
    exit
  fi
  sleep 0.5
done
tail "$state"/*.log >&2
echo "SLURM did not start." >&2
exit 1
