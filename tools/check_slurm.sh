#!/usr/bin/env bash
# Starts a SLURM of one node, and runs check_cluster.py on workers that dask-jobqueue submits to it.
# It needs Linux, root, the cluster extra, and Debian's iproute2, munge, slurmctld, slurmd and slurm-client:
# PYTHON=.venv/bin/python tools/check_slurm.sh
# The daemons have their own network namespace and files, so any SLURM of the machine's is left alone.
set -euo pipefail
tools=$(cd "$(dirname "$0")" && pwd)
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
work=$(mktemp -d)
namespace=fewmark-slurm-$$
address=10.77.1.1
node=$(hostname -s)

clean_up() {
    ip netns pids "$namespace" | xargs -r kill -KILL 2> /dev/null || true
    ip netns delete "$namespace"
    wait 2> /dev/null
    rm -rf "$work"
}
ip netns add "$namespace"
trap clean_up EXIT

# `ip netns exec` would mount a new /sys, without the cgroups that slurmd looks for.
inside() {
    nsenter --net="/run/netns/$namespace" "$@"
}

# Both ends of the link stay in the namespace, so no packet leaves it.
inside ip link set lo up
inside ip link add lan type veth peer name unused
inside ip address add "$address/24" dev lan
inside ip link set unused up
inside ip link set lan up

chmod 755 "$work" # munged wants its socket to be within everyone's reach
mkdir "$work"/{state,spool,caller}
export SLURM_CONF=$work/slurm.conf
cat > "$SLURM_CONF" << END
ClusterName=check
SlurmctldHost=$node($address)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
NodeName=$node NodeAddr=$address CPUs=2 RealMemory=8000
PartitionName=batch Nodes=ALL Default=YES
END

mungekey --create --keyfile "$work/munge.key"
inside munged --key-file "$work/munge.key" --socket "$work/munge.socket" --pid-file "$work/munged.pid" \
    --seed-file "$work/munge.seed" --log-file "$work/munged.log"
inside slurmctld -D &> "$work/slurmctld.log" &
inside slurmd -D &> "$work/slurmd.log" &

cd "$work/caller"
if ! inside timeout 60 sbatch --wait --wrap true; then
    tail -n 30 "$work"/*.log
    echo "SLURM cannot run a job on this machine." >&2
    exit 1
fi
if ! inside timeout 1800 "$python" "$tools/check_cluster.py" --slurm lan; then
    tail -n 30 "$work"/*.log slurm-*.out
    exit 1
fi
