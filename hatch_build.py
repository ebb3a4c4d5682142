"""Puts the UDF's jar into the wheel, so that a worker needs neither a JDK nor Maven."""

import runpy
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_UDF = "leadhive/backends/udf"


class JarHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        source = Path(self.root, "include")
        sys.path.insert(0, str(source))
        # As a file, since the package around it imports libraries that a build does not install.
        jar = runpy.run_path(str(source / _UDF / "jar.py"))
        try:
            build_data["force_include"][str(jar["built"]())] = f"{_UDF}/{jar['NAME']}"
        except (jar["LeadhiveError"], OSError) as error:
            self.app.display_warning(f"The wheel will lack the UDF's jar. {error}")
