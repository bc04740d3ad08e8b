"""Dask, Spark and Ray. Importing this package imports none of them."""

from cluedin_steward.engines.choice import check_engine, is_distributed, open_engine, open_workers

__all__ = ["check_engine", "is_distributed", "open_engine", "open_workers"]
