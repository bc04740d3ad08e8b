"""Ray: the cluster to use, and its workers."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import ray
from fugue import DataFrame
from fugue_ray import RayDataFrame, RayExecutionEngine

from cluedin_steward.engines.cluster import ROWS, Cluster, Row, table_of
from cluedin_steward.engines.overrides import attribute, environment
from cluedin_steward.workers import Threads

_QUIET: dict[str, Any] = {"logging_level": logging.ERROR, "log_to_driver": False}


class RayCluster(Cluster):
    name = "ray"

    def spread(self, rows: list[Row]) -> DataFrame:
        dataset = ray.data.from_arrow([table_of([row]) for row in rows])
        dataset.context.enable_progress_bars = False
        return RayDataFrame(dataset, ROWS, internal_schema=True)


@contextmanager
def open_cluster(_: None) -> Iterator[RayCluster]:
    with ExitStack() as stack:
        stack.enter_context(environment(RAY_USAGE_STATS_ENABLED="0", RAY_DATA_USAGE_DISABLED="1"))
        # Ray Data logs a dozen lines for every map.
        chatter = logging.getLogger("ray.data")
        stack.callback(chatter.setLevel, chatter.level)
        chatter.setLevel(logging.CRITICAL)
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            if os.environ.get("RAY_ADDRESS", "local") in ("", "local"):
                stack.enter_context(_local_cluster())
            else:
                ray.init(**_QUIET)
        yield RayCluster(RayExecutionEngine())


@contextmanager
def _local_cluster() -> Iterator[None]:
    """A Ray cluster on loopback.

    Ray has no option for that, so this uses its internals. If those move, it fails before Ray starts.
    """
    with (
        # Ray's single-machine mode: bind to loopback, rather than find an address through a public one.
        environment(RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"),
        attribute(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False),
        # This server asks the clouds' metadata addresses where it is, even with usage reporting off.
        attribute(ray._private.node.Node, "start_api_server", lambda *_, **__: None),
    ):
        # So does the search for TPUs.
        ray.init("local", num_cpus=Threads().count, resources={"TPU": 0}, include_dashboard=False, **_QUIET)
        yield
