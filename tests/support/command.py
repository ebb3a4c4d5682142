"""The `leadhive` command as a real process."""

import os
import subprocess
import sys
import time
from pathlib import Path

COMMAND = str(Path(sys.executable).with_name("leadhive"))


def environment(**changes):
    """Without the tests' own Airflow. None removes a variable."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("AIRFLOW__", "AIRFLOW_HOME", "LEADHIVE_USERS_AIRFLOW"))
    }
    return {name: str(value) for name, value in (kept | changes).items() if value is not None}


def leadhive(*arguments, status=0, **changes):
    done = subprocess.run([COMMAND, *map(str, arguments)], env=environment(**changes), capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def start(*arguments):
    return subprocess.Popen([COMMAND, *map(str, arguments)], env=environment(), stderr=subprocess.PIPE, text=True)


def eventually(probe, seconds=300, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(pause)
    return found
