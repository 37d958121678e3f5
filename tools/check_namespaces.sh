#!/usr/bin/env bash
# Runs check_cluster.py on four make-believe machines: a caller, a scheduler and two workers.
# Each has its own network namespace, and all but the caller see no file except the installed code.
# It needs Linux, root, iproute2 and the cluster extra: PYTHON=.venv/bin/python tools/check_namespaces.sh
set -euo pipefail
tools=$(cd "$(dirname "$0")" && pwd)
python=$("${PYTHON:-python3}" -c 'import sys; print(sys.executable)')
code=$("$python" -c 'import sys, fewmark; print(sys.base_prefix, sys.prefix, *fewmark.__path__, sep="\n")')
work=$(mktemp -d)
name=fewmark-$$
subnet=10.77.0
scheduler=tcp://$subnet.2:8786
namespaces=()

clean_up() {
    for namespace in "${namespaces[@]}"; do
        ip netns pids "$namespace" | xargs -r kill -KILL 2> /dev/null || true
        ip netns delete "$namespace"
    done
    wait 2> /dev/null
    rm -rf "$work"
}
trap clean_up EXIT

add_namespace() {
    ip netns add "$name-$1"
    namespaces+=("$name-$1")
    ip -n "$name-$1" link set lo up
}

# A host's only link leads to the bridge, so no packet leaves these namespaces.
add_host() {
    local host=$1 number=$2
    add_namespace "$host"
    ip -n "$name-switch" link add "port$number" type veth peer name lan netns "$name-$host"
    ip -n "$name-switch" link set "port$number" master bridge0 up
    ip -n "$name-$host" address add "$subnet.$number/24" dev lan
    ip -n "$name-$host" link set lan up
}

# Runs a command in a new root folder, which holds the system and the code, read-only, and nothing else.
in_empty_root() {
    local root=$1 code=$2
    shift 2
    mount -t tmpfs none "$root"
    mkdir -p "$root"/{dev/shm,proc,tmp,home/dask/work}
    while read -r folder; do
        if [ -d "$folder" ]; then
            mkdir -p "$root$folder"
            mount --bind -o ro "$folder" "$root$folder"
        fi
    done <<< "$(printf '%s\n' /usr /bin /lib /lib64 /etc "$code")"
    for device in null urandom; do
        touch "$root/dev/$device"
        mount --bind "/dev/$device" "$root/dev/$device"
    done
    mount -t proc none "$root/proc"
    exec unshare --root "$root" --wd /home/dask/work env HOME=/home/dask TMPDIR=/tmp "$@"
}
export -f in_empty_root

on_host() {
    local host=$1
    shift
    mkdir -p "$work/roots/$host"
    ip netns exec "$name-$host" unshare --mount --ipc --pid --fork --kill-child \
        bash -ec 'in_empty_root "$@"' - "$work/roots/$host" "$code" "$@"
}

add_namespace switch
ip -n "$name-switch" link add bridge0 up type bridge
add_host caller 1
add_host scheduler 2
add_host worker3 3
add_host worker4 4

mkdir "$work/caller"
on_host worker3 test ! -e "$work/caller"

on_host scheduler "$python" -m dask scheduler --host "$subnet.2" --no-dashboard &> "$work/scheduler.log" &
for number in 3 4; do
    on_host "worker$number" "$python" -m dask worker "$scheduler" --host "$subnet.$number" \
        --nthreads 1 --no-dashboard &> "$work/worker$number.log" &
done

cd "$work/caller"
if ! ip netns exec "$name-caller" timeout 1800 "$python" "$tools/check_cluster.py" "$scheduler"; then
    tail -n 30 "$work"/*.log
    exit 1
fi
