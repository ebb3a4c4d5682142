import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from leadhive.java import jars
from leadhive.local import hive
from tests.support import needs


@contextmanager
def checking_passwords(server, password):
    """Yields the settings with which an embedded Hive lets in only this password."""
    needs.program("mvn")
    (server.folder / "conf").mkdir(parents=True)
    options = ["-proc:none", "-cp", jars(hive.POM) / "*", "-d", server.folder / "conf"]
    subprocess.run([needs.program("javac"), *options, Path(__file__).with_name("PasswordCheck.java")], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEST_PASSWORD", password)
        yield {"hive.server2.authentication": "CUSTOM", "hive.server2.custom.authentication.class": "PasswordCheck"}
