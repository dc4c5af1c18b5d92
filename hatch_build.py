"""Build hook: puts the browser libraries pinned in package-lock.json among Django's static files."""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

VENDOR = "frontend/static/vendor"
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
        if not (stamp.exists() and stamp.read_text() == wanted and all((vendor / name).exists() for name in SOURCES)):
            self._fetch(root, vendor)
            stamp.write_text(wanted)
        build_data["artifacts"].append(f"/{VENDOR}")

    def _fetch(self, root: Path, vendor: Path) -> None:
        npm = shutil.which("npm")
        if npm is None:
            raise SystemExit(
                "Building Ringtrace from source needs npm, which is not on PATH. "
                "Install Node.js (https://nodejs.org), or install Ringtrace from a wheel."
            )
        with tempfile.TemporaryDirectory() as folder:
            for name in ("package.json", "package-lock.json"):
                shutil.copy(root / name, folder)
            if subprocess.run([npm, "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=folder).returncode:
                raise SystemExit("`npm ci` could not fetch Ringtrace's browser libraries; its output above says why.")
            if vendor.exists():
                shutil.rmtree(vendor)
            vendor.mkdir(parents=True)
            for name, source in SOURCES.items():
                shutil.copyfile(Path(folder, "node_modules", source), vendor / name)
