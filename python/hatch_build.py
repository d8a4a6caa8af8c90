"""Builds the C library into the wheel. For another platform, set Go's own variables, and the wheel's tag in SCHUR_WHEEL_PLATFORM."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LibraryHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("go") is None:
            raise RuntimeError("building schur needs Go 1.26 and a C compiler; a wheel needs neither")
        system = subprocess.check_output(["go", "env", "GOOS"], cwd=self.root, text=True).strip()
        name = {"windows": "schur.dll", "darwin": "libschur.dylib"}.get(system, "libschur.so")
        self.scratch = tempfile.TemporaryDirectory()
        built = Path(self.scratch.name, name)
        command = ["go", "build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w", "-o", str(built), "./capi"]
        subprocess.run(command, cwd=self.root, env={**os.environ, "CGO_ENABLED": "1"}, check=True)

        if version == "editable":
            beside = Path(self.root, "python", "schur", name)
            beside.unlink(missing_ok=True)  # since a process may have it mapped
            shutil.copy(built, beside)
        else:
            build_data["force_include"][str(built)] = f"schur/{name}"
        build_data["pure_python"] = False
        if platform := os.environ.get("SCHUR_WHEEL_PLATFORM"):
            build_data["tag"] = f"py3-none-{platform}"
        else:
            build_data["infer_tag"] = True

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
