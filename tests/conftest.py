import pytest
from hypothesis import HealthCheck, settings

from cluedin_steward.runtime.progress import log

pytest_plugins = ["tests.support.browser"]

# Seeded, and with no deadline because the first example of a kernel pays for compiling it.
settings.register_profile(
    "steward", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("steward")


@pytest.fixture(autouse=True)
def logging_as_it_was():
    """A command that runs in the tests' process sets the logger up for a terminal."""
    yield
    log.handlers = []
    log.setLevel("NOTSET")
