"""Build hook: puts the browser libraries pinned in package-lock.json among Django's static files."""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VENDOR = "frontend/static/vendor"
AXE = "tests/browser/vendor/axe.min.js"  # for the browser tests alone, so never in a wheel
FILES = {
    "@fontsource-variable/inter": "files/inter-latin-wght-normal.woff2",
    "cose-base": "cose-base.js",
    "cytoscape": "dist/cytoscape.min.js",
    "cytoscape-fcose": "cytoscape-fcose.js",
    "htmx.org": "dist/htmx.min.js",
    "layout-base": "layout-base.js",
}
SOURCES = {
    **{Path(file).name: f"{package}/{file}" for package, file in FILES.items()},
    **{f"{Path(package).name}.LICENSE.txt": f"{package}/LICENSE" for package in FILES},
}


class VendorHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        vendor = root / VENDOR
        stamp = vendor / ".lock-hash"
        wanted = hashlib.sha256((root / "package-lock.json").read_bytes()).hexdigest()
        # An sdist carries the copies and their stamp, so it builds without npm.
        copies = {vendor / name: source for name, source in SOURCES.items()}
        if version == "editable":
            copies[root / AXE] = "axe-core/axe.min.js"
        if not (stamp.exists() and stamp.read_text() == wanted and all(copy.exists() for copy in copies)):
            self._fetch(root, copies)
            stamp.write_text(wanted)
        build_data["artifacts"].append(f"/{VENDOR}")

    def _fetch(self, root: Path, copies: dict[Path, str]) -> None:
        npm = shutil.which("npm")
        if npm is None:
            raise SystemExit(
                "Building Ringtrace from source needs npm, which is not on PATH. "
                "Install Node.js (https://nodejs.org), or install Ringtrace from a wheel."
            )
        with tempfile.TemporaryDirectory() as folder:
            for name in ("package.json", "package-lock.json"):
                shutil.copy(root / name, folder)
            command = [npm, "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]
            if subprocess.run(command, cwd=folder).returncode:
                raise SystemExit("`npm ci` could not fetch Ringtrace's browser libraries; its output above says why.")
            shutil.rmtree(root / VENDOR, ignore_errors=True)
            for copy, source in copies.items():
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(Path(folder, "node_modules", source), copy)
