import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings

from cluedin_steward.runtime.progress import log

pytest_plugins = ["tests.support.browser"]

# Seeded, and with no deadline because the first example of a kernel pays for compiling it.
settings.register_profile(
    "steward", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("steward")

# For a brief run. Each case in the first folders is another kind of file, which the libraries read.
# The second hardly call them but through a match, so there a file's first test stands for it.
EVERY_CASE = {"loader", "upgrade"}
ONE_TEST_OF_A_FILE = {"labels", "merge", "page", "service"}


def pytest_addoption(parser):
    parser.addoption("--brief", action="store_true", help="Fewer cases, to try other libraries' releases.")


def pytest_collection_modifyitems(config, items):
    """A brief run has one case of each test, and neither the browser nor the property tests."""
    if not config.getoption("brief"):
        return
    kept = {}
    for item in items:
        folder = item.path.parent.name
        name = (
            item.name if folder in EVERY_CASE else "" if folder in ONE_TEST_OF_A_FILE else item.originalname
        )
        if "browser" not in item.fixturenames and not is_hypothesis_test(item.obj):
            kept.setdefault((item.parent, name), item)
    items[:] = kept.values()


@pytest.fixture(autouse=True)
def logging_as_it_was():
    """A command that runs in the tests' process sets the logger up for a terminal."""
    yield
    log.handlers = []
    log.setLevel("NOTSET")
