"""Matches a Spark or Dask frame where it lies, in parts. Only the linked records come to the driver."""
