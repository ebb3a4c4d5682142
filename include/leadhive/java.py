"""Finds Java, and fetches jars with Maven."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from leadhive import programs
from leadhive.errors import LeadhiveError

ENGINE_OPTIONS = [
    "-Dfile.encoding=UTF-8",
    "-Duser.timezone=UTC",
    "-XX:+UseParallelGC",
    # Otherwise each step by which the loaded classes grow costs a full collection.
    "-XX:MetaspaceSize=512m",
    *(["-XX:+UseTransparentHugePages"] if sys.platform == "linux" else []),
]
_INSTALL = "install Java 17 (apt install openjdk-17-jdk-headless, or brew install openjdk@17)"
_POM = """<project>
<modelVersion>4.0.0</modelVersion><groupId>leadhive</groupId><artifactId>jars</artifactId><version>1</version>
<dependencies>{}</dependencies>
</project>"""
_COORDINATES = ("groupId", "artifactId", "version", "type", "classifier")
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"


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


def jars(name: str, artifacts: Sequence[str], *, unfetched: Sequence[str] = (), left_out: Sequence[str] = ()) -> Path:
    """A cached folder with the artifacts, each as group:artifact:version, and with what they need at run time.

    Maven does not follow those that are `unfetched`, as group:artifact. Those `left_out` are only not copied.
    """
    exclusions = "".join(f"<exclusion>{_as_xml(each)}</exclusion>" for each in unfetched)
    pom = _POM.format(
        "".join(f"<dependency>{_as_xml(each)}<exclusions>{exclusions}</exclusions></dependency>" for each in artifacts)
    )
    options = ["--batch-mode", "--quiet", "-DincludeScope=runtime", f"-DexcludeArtifactIds={','.join(left_out)}"]

    def fetch(folder: Path) -> None:
        if not shutil.which("mvn"):
            raise LeadhiveError("Maven was not found on the PATH: apt install maven, or brew install maven.")
        folder.with_name("pom.xml").write_text(pom)
        command = ["mvn", *options, _COPY, f"-DoutputDirectory={folder}"]
        programs.run(command, f"Maven could not fetch the jars of {name}", cwd=folder.parent)

    return programs.built_once(f"{name}-{hashlib.sha256(f'{pom}{options}'.encode()).hexdigest()[:12]}", fetch)


def _as_xml(coordinates: str) -> str:
    return "".join(f"<{key}>{part}</{key}>" for key, part in zip(_COORDINATES, coordinates.split(":"), strict=False))
