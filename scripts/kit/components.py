"""What an offline kit holds, read from its wheels."""

import csv
import re
import zipfile
from email import message_from_bytes
from email.message import Message
from pathlib import Path
from typing import Any

from install import numbers_of, sha256_of

_LICENCE_FILE = re.compile(r"\.dist-info/(licenses/.*[^/]|(LICEN[CS]E|COPYING|NOTICE)[^/]*)$", re.I)


def write_list(kit: Path, wheels: list[Path], encoder: Path, entry: dict[str, Any]) -> None:
    """COMPONENTS.csv, and each wheel's licence texts under licences/."""
    rows = []
    for wheel in wheels:
        with zipfile.ZipFile(wheel) as archive:
            names = archive.namelist()
            own = next(name for name in names if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
            about = message_from_bytes(archive.read(own))
            for name in filter(_LICENCE_FILE.search, names):
                archive.extract(name, kit / "licences")
        rows.append([about["Name"], about["Version"], _licence(about), wheel])
        if wheel.name.startswith("llama_cpp_python-"):
            rows.append(["llama.cpp and ggml", f"as in {about['Version']}", "MIT", wheel])
    rows.append([entry["repository"], entry["revision"], entry["licence"], encoder])
    with (kit / "COMPONENTS.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(["component", "version", "licence", "file", "sha256"])
        for *facts, path in rows:
            table.writerow([*facts, path.relative_to(kit).as_posix(), sha256_of(path)])


def _licence(about: Message) -> str:
    """Packages state it in one of three fields, and some paste the whole text into `License`."""
    stated = str(about["License-Expression"] or about["License"] or "").strip()
    if stated and "\n" not in stated:
        return stated
    classifiers = (str(line) for line in about.get_all("Classifier", []))
    named = [line.rpartition(" :: ")[2] for line in classifiers if line.startswith("License ::")]
    return " or ".join(named) or "see licences/"


def oldest_glibc(wheels: list[Path]) -> str:
    """The newest version that any wheel asks for: by its tag, or else by its libraries' symbols."""
    needed = []
    for wheel in wheels:
        if tags := re.findall(r"manylinux_(\d+_\d+)", wheel.name):
            needed.append(min(map(numbers_of, tags)))
        elif "-linux_" in wheel.name:
            with zipfile.ZipFile(wheel) as archive:
                for library in (name for name in archive.namelist() if name.endswith(".so")):
                    symbols = re.findall(rb"GLIBC_(\d+\.\d+)", archive.read(library))
                    needed += [numbers_of(version.decode()) for version in symbols]
    return ".".join(map(str, max(needed, default=())))
