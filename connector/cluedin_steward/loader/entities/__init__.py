"""CluedIn's records, read through GraphQL, as a flat frame of text."""

from cluedin_steward.loader.entities.sources import check_source, load, load_source

__all__ = ["check_source", "load", "load_source"]
