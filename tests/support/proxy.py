"""A real nginx on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

_SETTINGS = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{ listen 127.0.0.1:{port}; {locations} }}
}}
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_for_port(port, process):
    while process.poll() is None:
        with socket.socket() as client:
            if not client.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.02)
    raise AssertionError(f"{process.args} ended with {process.returncode}.")


@contextmanager
def nginx(locations, accounts):
    """Yields its address. The accounts' passwords are in stewards.htpasswd."""
    program = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
    if program is None or os.name == "nt":
        pytest.skip("nginx is not installed")
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        passwords = "".join(f"{user}:{{PLAIN}}{password}\n" for user, password in accounts.items())
        (folder / "stewards.htpasswd").write_text(passwords, encoding="utf-8")
        (folder / "nginx.conf").write_text(_SETTINGS.format(port=port, locations=locations), encoding="utf-8")
        with subprocess.Popen([program, "-p", name, "-c", "nginx.conf", "-e", "stderr"]) as process:
            try:
                wait_for_port(port, process)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()
