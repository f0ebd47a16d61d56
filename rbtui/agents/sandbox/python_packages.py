"""Where an installed Python module lies. Starting its interpreter to ask would run its code."""

import os
import re
from collections.abc import Iterable
from pathlib import Path


def package_folders(prefix: Path) -> list[Path]:
    prefixes = [prefix / "local", prefix] if prefix == Path("/usr") else [prefix]
    return [found for top in prefixes for found in sorted(top.glob("lib/python3*/*-packages"))]


def find_module(name: str, folders: Iterable[Path]) -> list[Path]:
    """The file, or the folders, of a top-level module or package."""
    for folder in folders:
        if (package := folder / name).is_dir():
            return [package]
        if (module := folder / f"{name}.py").is_file():
            return [module]
    return []


def find_editable(name: str, installed: Iterable[Path]) -> list[Path]:
    """After `pip install -e`, a .pth file or an import hook says where the package is."""
    mapped = re.compile(rf"""['"]{re.escape(name)}['"][:,] ['"](/[^'"]+)""")
    folders = []
    for packages in installed:
        for hook in packages.glob("_*.py"):
            if match := mapped.search(os.fsdecode(hook.read_bytes())):
                target = Path(match[1].removesuffix("/__init__.py"))
                return find_module(target.stem, [target.parent])
        for listing in sorted(packages.glob("*.pth")):
            lines = os.fsdecode(listing.read_bytes()).splitlines()
            folders += [Path(line) for line in lines if line.startswith("/")]
    return find_module(name, folders)
