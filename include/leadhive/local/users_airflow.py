"""The user's own Airflow, which commands ask for connections and settings but never write to.

It is asked in a process of its own, since one process can be set up for only one Airflow.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from leadhive.errors import LeadhiveError

# Keeps the variables that lead there, once they have given way to those of a private Airflow.
_KEPT = "LEADHIVE_USERS_AIRFLOW"


def connection_variable(connection_id: str) -> str:
    return f"AIRFLOW_CONN_{connection_id.upper()}"


def exists() -> bool:
    home = os.environ.get("AIRFLOW_HOME")
    has_file = "AIRFLOW_CONFIG" in os.environ or bool(home and Path(home, "airflow.cfg").exists())
    return has_file or "AIRFLOW__DATABASE__SQL_ALCHEMY_CONN" in os.environ


def link() -> dict[str, str]:
    """The variables by which a private Airflow gets this one's connections, variables and security setting."""
    if _KEPT in os.environ:
        return {}
    if not exists():
        return {_KEPT: ""}
    return {
        _KEPT: json.dumps(_settings_in(os.environ)),
        "AIRFLOW__SECRETS__BACKEND": "leadhive.local.secrets_backend.UsersSecrets",
        "AIRFLOW__SECRETS__BACKEND_KWARGS": "{}",
        "AIRFLOW__CORE__SECURITY": str(_ask("security", "")),
    }


def connection(connection_id: str) -> str | None:
    """From the environment, or else from the user's Airflow, with its secrets backend."""
    return os.environ.get(connection_variable(connection_id)) or _ask("connection", connection_id)


def variable(key: str) -> str | None:
    return _ask("variable", key)


def _settings_in(environment: Mapping[str, str]) -> dict[str, str]:
    prefixes = ("AIRFLOW__", "AIRFLOW_HOME", "AIRFLOW_CONFIG")
    return {name: value for name, value in environment.items() if name.startswith(prefixes)}


def _ask(kind: str, name: str) -> str | None:
    own = _settings_in(os.environ)
    settings = os.environ.get(_KEPT, json.dumps(own) if exists() else "")
    return _answer(settings, kind, name) if settings else None


@cache
def _answer(settings: str, kind: str, name: str) -> str | None:
    others = {key: value for key, value in os.environ.items() if key not in _settings_in(os.environ)}
    command = [sys.executable, "-m", __name__, kind, name]
    asked = subprocess.run(command, env=others | json.loads(settings), capture_output=True, text=True)
    if asked.returncode:
        cause = asked.stderr.strip()[-600:]
        raise LeadhiveError(f"Your Airflow could not be asked for {kind} {name}. Check AIRFLOW_HOME. {cause}")
    # Airflow may log to the same stream first.
    found: str | None = json.loads(asked.stdout.splitlines()[-1])
    return found


def _look_up(kind: str, name: str) -> Any:
    from airflow.configuration import conf, ensure_secrets_loaded

    if kind == "security":
        return conf.get("core", "security")
    # Airflow's own search would take a database that cannot be reached for one without the connection.
    for backend in ensure_secrets_loaded():
        if kind == "variable" and (value := backend.get_variable(name)) is not None:
            return value
        if kind == "connection" and (found := backend.get_connection(name)):
            return found.as_json()
    return None


if __name__ == "__main__":
    print(json.dumps(_look_up(*sys.argv[1:])))
