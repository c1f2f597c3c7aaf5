"""Spread independent worlds over a Dask cluster, and get the checksums that one process gets.

Needs `pip install "dask[distributed]"`. The cluster here is local; give `Client` a scheduler's address for a real one.
"""

import random

import esper
from dask.distributed import Client, LocalCluster

import gambol
from gambol.testing import fresh_world


def simulate(seed: int) -> int:
    """Five seconds of twenty characters, who change their minds at random."""
    dice = random.Random(seed)
    with fresh_world(threads=1) as runtime:
        model = gambol.sample_model()
        crowd = [gambol.spawn(model, controller=gambol.sample_controller(), skinning="palette") for _ in range(20)]
        for _ in range(300):
            animator = esper.component_for_entity(dice.choice(crowd), gambol.Animator)
            animator.set("Speed", dice.uniform(0, 4))
            esper.process(1 / 60)
        return runtime.checksum()


if __name__ == "__main__":
    seeds = range(8)
    gambol.warmup()  # so that the workers find the kernels compiled
    # Esper's current world is one for the whole process, so each worker is a process with one thread.
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        checksums = client.gather(client.map(simulate, seeds))
    assert checksums == [simulate(seed) for seed in seeds]
    print(f"{len(set(checksums))} worlds have the checksums that one process gives")
