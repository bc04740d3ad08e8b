import os
import subprocess
import sys

import pytest

BROKEN_PYARROW = """
import numpy
numpy.__version__ = "1.26.4"
raise ImportError("pyarrow requires NumPy 2.0 or newer, found 1.26.4")
"""
IN_PYTHON = """
import sys, cluedin_steward as steward
try:
    steward.match
except steward.InputError as error:
    sys.exit(str(error))
"""


@pytest.mark.parametrize("arguments", [["-m", "cluedin_steward", "demo"], ["-c", IN_PYTHON]])
def test_a_pyarrow_that_refuses_numpy_is_answered_with_the_install_that_mends_it(tmp_path, arguments):
    (tmp_path / "pyarrow.py").write_text(BROKEN_PYARROW)
    (tmp_path / "pandas.py").write_text("import pyarrow")
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    ran = subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert ran.returncode
    assert 'pip install "pyarrow<26"' in ran.stderr
    assert "Traceback" not in ran.stderr
