"""Install rbtui from this offline kit, with no network and no compiler."""

# An older Python must get as far as being told which one to use.
from __future__ import annotations

import argparse
import hashlib
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Callable
from pathlib import Path

KIT = Path(__file__).resolve().parent
STAMP = "rbtui-kit.json"
HAS_AVX2 = """from rbtui.judge.processor import processor_features
raise SystemExit(not {"AVX2", "FMA", "F16C"} <= set(processor_features()))"""


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def sha256_of(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def numbers_of(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def run(command: list[object], env: dict[str, str] | None = None) -> None:
    """Quiet, unless it fails."""
    done = subprocess.run(
        list(map(str, command)), env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode:
        say(done.stdout.decode(errors="replace")[-4000:])
        sys.exit(f"This failed, with exit code {done.returncode}: {' '.join(done.args)[:200]}")


def check_machine(facts: dict[str, str]) -> None:
    if sysconfig.get_python_version() != facts["python"]:
        sys.exit(
            f"This kit is for Python {facts['python']}, and this is {platform.python_version()}. "
            f"Run it with python{facts['python']}, or build a kit with this version."
        )
    if (platform.system(), platform.machine()) != (facts["system"], facts["machine"]):
        sys.exit(
            f"This kit is for {facts['system']} on {facts['machine']}. Build one on "
            f"{platform.system()} on {platform.machine()}."
        )
    if numbers_of(platform.libc_ver()[1]) < numbers_of(facts["glibc"]):
        sys.exit(
            f"This kit needs glibc {facts['glibc']} or later. Build one on a system that is as old "
            "as this one."
        )


def checked_files() -> list[Path]:
    """Only these are installed, whatever else lies in the kit's folder."""
    files = []
    for line in (KIT / "SHA256SUMS").read_text("utf-8").splitlines():
        sha256, _, name = line.partition("  ")
        if not (KIT / name).is_file() or sha256_of(KIT / name) != sha256:
            sys.exit(f"{name} is missing or altered, so nothing was installed. Copy the kit again.")
        files.append(KIT / name)
    return files


def install_wheels(wheels: list[Path], folder: Path, baseline: str | None = None) -> Path:
    """Make an environment of these wheels, with one build of llama.cpp. Gives its rbtui command."""
    builds = {wheel.parent.name: wheel for wheel in wheels if wheel.parent.name != "wheels"}
    # The kit's own pip, since some systems ship Python without one.
    venv.create(folder, clear=True, symlinks=os.name != "nt")
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    pip = [programs / "python", "-I", next(w for w in wheels if w.name.startswith("pip-")) / "pip"]
    pip += ["--isolated", "--disable-pip-version-check", "--no-cache-dir"]
    env = os.environ | {"PIP_CONFIG_FILE": os.devnull}
    add = [*pip, "install", "--no-index", "--no-deps"]
    run([*add, *(wheel for wheel in wheels if wheel not in builds.values())], env)
    if baseline is None:
        modern = not subprocess.run([programs / "python", "-I", "-c", HAS_AVX2]).returncode
        baseline = max(builds) if modern else min(builds)
    say(f"Using the build of llama.cpp for {baseline}.")
    run([*add, builds[baseline]], env)
    run([*pip, "check"], env)
    return programs / "rbtui"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default="~/rbtui", help="default: ~/rbtui")
    facts = json.loads((KIT / "kit.json").read_text("utf-8"))
    parser.add_argument(
        "--baseline",
        choices=facts["baselines"],
        help="the build of llama.cpp; default: the fastest that this processor runs",
    )
    options = parser.parse_args()
    folder = options.folder.expanduser().absolute()
    check_machine(facts)
    files = checked_files()
    if not shutil.which("git"):
        sys.exit("rbtui needs git 2.32 or later. Install it, and run this again.")
    environment = folder / "env"
    if environment.exists() and not (folder / STAMP).exists():
        sys.exit(f"{environment} exists, and no kit made it. Name another folder.")

    say(f"All {len(files)} files match their checksums. Installing into {folder}.")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(KIT / "kit.json", folder / STAMP)
    wheels = [file for file in files if file.suffix == ".whl"]
    rbtui = install_wheels(wheels, environment, options.baseline)
    for model in (file for file in files if file.suffix == ".gguf"):
        run([rbtui, "models", "add", "--replace", model])
    print(f"Installed. Put {rbtui.parent} on PATH, then run `rbtui doctor` and `rbtui demo`.")


def explained(program: Callable[[], None]) -> None:
    try:
        program()
    except KeyboardInterrupt:
        sys.exit("Interrupted. Run it again to start afresh.")
    except OSError as error:
        sys.exit(f"{error}. Check the path, its permissions and the disk's free space.")


if __name__ == "__main__":
    explained(main)
