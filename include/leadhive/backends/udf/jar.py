"""Builds the UDF's jar."""

import hashlib
import io
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from leadhive.errors import LeadhiveError
from leadhive.java import jars

_FOLDER = Path(__file__).parent
_SOURCES = {file.name: file.read_text() for file in sorted(_FOLDER.glob("*.java"))}

# HiveServer2 keeps a class that it has loaded, so changed code needs a new name for the jar, class and function.
VERSION = "v" + hashlib.sha256("".join(_SOURCES.values()).encode()).hexdigest()[:12]
NAME = f"leadhive-udf-{VERSION}.jar"
CLASS = f"leadhive.{VERSION}.SumOfTrees"
FUNCTION = f"leadhive_trees_{VERSION}"


def build() -> bytes:
    if not shutil.which("javac"):
        raise LeadhiveError("javac was not found on the PATH: install a JDK (apt install openjdk-17-jdk-headless).")
    classpath = jars(_FOLDER / "pom.xml") / "*"
    with tempfile.TemporaryDirectory() as work:
        for name, source in _SOURCES.items():
            Path(work, name).write_text(source.replace("leadhive.VERSION", f"leadhive.{VERSION}"))
        command = ["javac", "--release", "8", "-proc:none", "-cp", str(classpath), "-d", ".", *_SOURCES]
        javac = subprocess.run(command, cwd=work, capture_output=True, text=True)
        if javac.returncode:
            raise LeadhiveError(f"javac could not build the UDF for Java 8:\n{javac.stderr[:2000]}")
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as jar:
            for file in sorted(Path(work).rglob("*.class")):
                # ZipInfo has a fixed date, so the same code gives the same jar.
                jar.writestr(zipfile.ZipInfo(file.relative_to(work).as_posix()), file.read_bytes())
    return content.getvalue()
