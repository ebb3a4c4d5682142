"""A PostgreSQL server of the test's own."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from leadhive.local.processes import LOOPBACK, free_port
from tests.support import needs
from tests.support.command import eventually


@contextmanager
def postgres():
    """Yields the port. The login `postgres` needs no password."""
    # Debian keeps the server's programs off the PATH.
    debians = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs, port = Path(debians[-1] if debians else needs.program("initdb")).parent, free_port()
    with tempfile.TemporaryDirectory() as folder:
        # It refuses to run as root.
        run_as = {"cwd": folder, "user": "nobody" if os.getuid() == 0 else None}
        if run_as["user"]:
            shutil.chown(folder, "nobody")
        start = ["-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run([programs / "initdb", *start], check=True, capture_output=True, **run_as)
        server = subprocess.Popen(
            [programs / "postgres", "-D", "data", "-h", LOOPBACK, "-p", str(port), "-k", ""], **run_as
        )
        try:
            eventually(
                lambda: (
                    subprocess.run(
                        [programs / "pg_isready", "-qU", "postgres", "-h", LOOPBACK, "-p", str(port)]
                    ).returncode
                    == 0
                ),
                30,
            )
            yield port
        finally:
            server.send_signal(signal.SIGINT)
            server.wait()
