"""Files and folds distributed over a local Dask cluster.

Usage: python -m tests.benchmarks.dask_cluster DATASET
"""

import sys
from collections import Counter

from distributed import Client, get_task_stream
from joblib import parallel_config

from kinact import ActionClassifier, read_dataset
from kinact.evaluation.clip_scores import evaluate_clips


def main(directory):
    dataset = read_dataset(directory)
    local_score = evaluate_clips(dataset, ActionClassifier())
    with (
        Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None),
        parallel_config(backend="dask"),
        get_task_stream() as stream,
    ):
        cluster_score = evaluate_clips(dataset, ActionClassifier())
    batches = Counter(
        (task["worker"], "files" if "_process_file" in task["key"] else "folds")
        for task in stream.data
        if "key" in task
    )
    for (worker, work), count in sorted(batches.items()):
        print(f"{worker}: {count} batches of {work}")
    print(f"Accuracy: {local_score.accuracy:.2%} in one process, {cluster_score.accuracy:.2%} on the cluster")


if __name__ == "__main__":
    main(*sys.argv[1:])
