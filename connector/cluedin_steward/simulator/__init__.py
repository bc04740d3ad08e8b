"""A local stand-in for CluedIn, for the demo, tests and trying jobs."""

from cluedin_steward.simulator.http_server import Reply, Request
from cluedin_steward.simulator.instance import Simulator
from cluedin_steward.simulator.store import Record
from cluedin_steward.simulator.switches import FAULTS, Switches

__all__ = ["FAULTS", "Record", "Reply", "Request", "Simulator", "Switches"]
