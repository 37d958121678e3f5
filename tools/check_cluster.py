"""Checks that evaluations on a Dask cluster give exactly the results of local ones.

    python tools/check_cluster.py ADDRESS              a scheduler that is running
    python tools/check_cluster.py --slurm INTERFACE    workers that dask-jobqueue submits

It works in the current folder. check_namespaces.sh and check_slurm.sh each build a cluster and call it.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from dask_jobqueue import SLURMCluster
from distributed import Client
from sklearn.naive_bayes import GaussianNB

from fewmark import evaluate
from fewmark.api.demo import simulated_microbiome, simulated_outcome

N_WORKERS = 2
COMMANDS = {
    "two-tables": "gut.tsv mouth.tsv --label label --run-ablation --feature-annotations groups.tsv"
    " --models signature,lr,xgb",
    "survival": "gut.tsv --time time --event event",
}
# The endings of the keys that say where a run took place and how long it took.
CIRCUMSTANCES = ("scheduler", "training_time_sec")

COUNTS, SAMPLES = simulated_microbiome(n_samples=90, n_taxa=90)


class OwnModel(GaussianNB):
    """A class that exists only in the caller's script, so the workers cannot import it."""


def write_inputs():
    gut = COUNTS.iloc[:, :45]
    gut.to_csv("gut.tsv", sep="\t")
    COUNTS.iloc[:, 45:].to_csv("mouth.tsv", sep="\t")
    SAMPLES.join(simulated_outcome(COUNTS, "survival")).to_csv("samples.tsv", sep="\t")
    lines = [f"{name}\t{'ab'[place % 2]}\n" for place, name in enumerate(COUNTS)]
    Path("groups.tsv").write_text("feature\tgroup\n" + "".join(lines))


def differences(local, remote, place=""):
    """The places in two JSON documents at which they differ."""
    if isinstance(local, dict) and isinstance(remote, dict):
        for key in sorted(local.keys() | remote.keys()):
            if not key.endswith(CIRCUMSTANCES):
                yield from differences(local.get(key), remote.get(key), f"{place}/{key}")
    elif json.dumps(local) != json.dumps(remote):
        yield place


def through_the_command_line(name, address):
    """A run whose model fails ends with status 1, so two equal failures cannot pass."""
    documents = []
    for side, where in (("local", []), ("remote", ["--scheduler", address])):
        out = Path(f"{name}-{side}")
        command = [sys.executable, "-m", "fewmark", "run", *COMMANDS[name].split(), *where]
        command += ["--samples", "samples.tsv", "--folds", "2", "--out", out]
        ended = subprocess.run(command, capture_output=True, text=True)
        if ended.returncode:
            sys.exit(f"The {side} run failed:\n{ended.stdout}{ended.stderr}")
        files = {str(path.relative_to(out)): path.read_text() for path in out.rglob("*.tsv")}
        for path in out.rglob("*.json"):
            files[str(path.relative_to(out))] = json.loads(path.read_text())
        documents.append(files)
    return documents


def through_python(client, y, **options):
    documents = []
    for where in (None, client):
        result = evaluate(COUNTS, y, client=where, folds=2, explain=True, **options)
        if result.failed:
            sys.exit(f"A model failed: {result.failed}")
        documents.append(result.to_dict())
    return documents


def comparisons(client):
    for name in COMMANDS:
        yield f"fewmark run, {name}", through_the_command_line(name, client.scheduler.address)
    models = ["signature", "ridge", "rf", ("own", OwnModel())]
    yield "evaluate, two classes", through_python(client, SAMPLES["label"], models=models, selection="mrmr")
    yield "evaluate, a number", through_python(client, simulated_outcome(COUNTS, "number")["value"])


def check(client):
    client.wait_for_workers(N_WORKERS, timeout=180)
    write_inputs()
    problems = []
    for name, (local, remote) in comparisons(client):
        found = list(differences(local, remote))
        print(f"{name}: {len(found)} differences", flush=True)
        problems += [f"{name} differs at {place}" for place in found]
    for address, count in client.run(lambda dask_worker: dask_worker.state.executed_count).items():
        print(f"The worker {address} ran {count} tasks")
        if count == 0:
            problems.append(f"The worker {address} was never used")
    if problems:
        sys.exit("\n".join(problems))
    print("The cluster's results equal the local ones.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    where = parser.add_mutually_exclusive_group(required=True)
    where.add_argument("address", nargs="?")
    where.add_argument("--slurm", metavar="INTERFACE")
    arguments = parser.parse_args()
    if arguments.address:
        with Client(arguments.address) as client:
            check(client)
        return
    cluster = SLURMCluster(interface=arguments.slurm, cores=1, memory="2GB", walltime="00:30:00")
    cluster.scale(jobs=N_WORKERS)
    with cluster, Client(cluster) as client:
        check(client)


if __name__ == "__main__":
    main()
