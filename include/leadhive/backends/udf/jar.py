"""Finds or builds the UDF's jar."""

import hashlib
import importlib.util
import shutil
import subprocess
import tempfile
import zipfile
from pathlib import Path

from leadhive import paths
from leadhive.errors import LeadhiveError
from leadhive.java import jars

_FOLDER = Path(__file__).parent
_SOURCES = {file.name: file.read_text() for file in sorted(_FOLDER.glob("*.java"))}

# HiveServer2 keeps a class that it has loaded, so changed code needs a new name for the jar, class and function.
VERSION = "v" + hashlib.sha256("".join(_SOURCES.values()).encode()).hexdigest()[:12]
NAME = f"leadhive-udf-{VERSION}.jar"
PACKAGE = f"leadhive.{VERSION}"


def built() -> Path:
    """The jar that a wheel comes with or, in a checkout, one that is compiled once."""
    if (_FOLDER / NAME).exists():
        return _FOLDER / NAME
    if not (cached := paths.cache() / NAME).exists():
        _compile(cached)
    return cached


def _compile(out: Path) -> None:
    if not shutil.which("javac"):
        raise LeadhiveError("javac was not found on the PATH: install a JDK (apt install openjdk-17-jdk-headless).")
    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.parent) as work:
        for name, source in _SOURCES.items():
            Path(work, name).write_text(source.replace("leadhive.VERSION", PACKAGE))
        command = ["javac", "--release", "8", "-proc:none", "-cp", str(_hive_jars() / "*"), "-d", ".", *_SOURCES]
        javac = subprocess.run(command, cwd=work, capture_output=True, text=True)
        if javac.returncode:
            raise LeadhiveError(f"javac could not build the UDF for Java 8:\n{javac.stderr[:2000]}")
        with zipfile.ZipFile(Path(work, NAME), "w") as jar:
            for file in sorted(Path(work).rglob("*.class")):
                # ZipInfo has a fixed date, so the same code gives the same jar.
                jar.writestr(zipfile.ZipInfo(file.relative_to(work).as_posix()), file.read_bytes())
        Path(work, NAME).replace(out)


def _hive_jars() -> Path:
    """Spark comes with the Hive that pom.xml names, which spares Maven."""
    pyspark = importlib.util.find_spec("pyspark")
    return Path(pyspark.origin).with_name("jars") if pyspark and pyspark.origin else jars(_FOLDER / "pom.xml")
