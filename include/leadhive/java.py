"""Finds Java, and fetches jars with Maven."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from leadhive import paths
from leadhive.errors import LeadhiveError

ENGINE_OPTIONS = [
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=UTC",
    "-XX:+UseParallelGC",
    # Otherwise each step by which the loaded classes grow costs a full collection.
    "-XX:MetaspaceSize=512m",
    *(["-XX:+UseTransparentHugePages"] if sys.platform == "linux" else []),
]
_INSTALL = "install Java 17 (apt install openjdk-17-jre-headless, or brew install openjdk@17)"


def java() -> str:
    java_home = os.environ.get("JAVA_HOME")
    found = shutil.which("java", path=str(Path(java_home, "bin")) if java_home else None)
    if not found:
        where = f"in JAVA_HOME ({java_home})" if java_home else "on the PATH"
        raise LeadhiveError(f"Java was not found {where}: {_INSTALL}.")
    banner = subprocess.run([found, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(\d+)', banner)
    if not version:
        raise LeadhiveError(f"{found} does not start: {' '.join(banner.split())[:500]} Correct that, or {_INSTALL}.")
    if int(version[1]) < 17:
        raise LeadhiveError(f"{found} is not Java 17 or newer: {_INSTALL}.")
    return found


def jars(pom: Path) -> Path:
    """A cached folder with the dependencies of `pom`."""
    folder = paths.cache() / f"{pom.parent.name}-{hashlib.sha256(pom.read_bytes()).hexdigest()[:12]}"
    if folder.is_dir():
        return folder
    if not shutil.which("mvn"):
        raise LeadhiveError("Maven was not found on the PATH: install it (apt install maven, or brew install maven).")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as work:
        # Maven writes beside its pom, and the package's folder may be read-only.
        shutil.copy(pom, work)
        command = ["mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies", "-DoutputDirectory=jars"]
        maven = subprocess.run(command, cwd=work, capture_output=True, text=True)
        if maven.returncode:
            raise LeadhiveError(f"Maven could not fetch the jars of {pom}:\n{(maven.stdout + maven.stderr)[:2000]}")
        with suppress(OSError):  # Another process may have finished first.
            Path(work, "jars").rename(folder)
    return folder
