"""This process's connection to Ray."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import ray
from fugue import DataFrame
from fugue_ray import RayDataFrame, RayExecutionEngine

from cluedin_steward.engines.cluster import Row
from cluedin_steward.engines.fugue_cluster import ROWS, FugueCluster, table_of


class RayCluster(FugueCluster):
    name = "ray"

    def spread(self, rows: list[Row]) -> DataFrame:
        dataset = ray.data.from_arrow([table_of([row]) for row in rows])
        dataset.context.enable_progress_bars = False
        return RayDataFrame(dataset, ROWS, internal_schema=True)


@contextmanager
def ray_session(**options: Any) -> Iterator[RayCluster]:
    """The cluster that this process has joined, or else one that `ray.init` gives until the block ends."""
    with ExitStack() as stack:
        # Ray Data logs a dozen lines for every map.
        chatter = logging.getLogger("ray.data")
        stack.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.CRITICAL)
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            ray.init(logging_level=logging.ERROR, log_to_driver=False, **options)
        yield RayCluster(RayExecutionEngine())
