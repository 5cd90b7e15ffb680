"""Registers the executor without importing Dask."""

import harness


@harness.hookimpl
def harness_executors() -> list[harness.Lazy]:
    return [harness.Lazy("dask", "The workers of a Dask cluster", "harness_dask.cluster:DaskCluster")]
