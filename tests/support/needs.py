import os
import shutil
from pathlib import Path

import pytest

from leadhive.local.engine import Engine


def unavailable(reason):
    """Skips the test, except in CI, where nothing may be missing."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def program(name):
    return shutil.which(name) or unavailable(f"{name} is not installed")


def hive(home):
    """A server of the test's own, not started yet."""
    program("java"), program("mvn")
    return Engine("hive", home)


def dataset(name):
    folder = os.environ.get("LEADHIVE_DATASETS")
    if not folder or not Path(folder, name).exists():
        unavailable(f"LEADHIVE_DATASETS does not name a folder with {name}")
    return Path(folder, name).resolve()
