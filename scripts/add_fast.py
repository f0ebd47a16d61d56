"""Installs what the `fast` judge needs, into the environment whose Python runs this.

scripts/install runs it for llama.cpp. scripts/demo gives --background, which also gets the encoder.
"""

import argparse
import fcntl
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import IO

import psutil

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.progress import finish
from rbtui.flows.config import load_config
from rbtui.flows.workspace import Workspace, models_folder
from rbtui.judge.models.catalogue import ENCODER, catalogue
from rbtui.judge.models.folder import MEGABYTE, ModelFolder, is_sound
from rbtui.judge.models.installation import FAILURE, LLAMA_PACKAGE, LOCK, LOG

ROOT = Path(__file__).resolve().parent.parent
VERSIONS = ROOT / os.environ.get("RBTUI_LOCK", "scripts/lock.txt")
PIN = next(pin for pin in VERSIONS.read_text("utf-8").splitlines() if pin.startswith(LLAMA_PACKAGE))
NO_COMPILER = "docs/installing.md gives a way with no compiler."


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def has_llama() -> bool:
    """The locked version, or whichever conda put here: pip would compile another over it."""
    if any(Path(sys.prefix).glob(f"conda-meta/{LLAMA_PACKAGE}-[0-9]*.json")):
        return True
    with suppress(metadata.PackageNotFoundError):
        return f"{LLAMA_PACKAGE}=={metadata.version(LLAMA_PACKAGE)}" == PIN
    return False


def has_encoder() -> bool:
    path = ModelFolder(models_folder()).installed().get(ENCODER)
    return path is not None and is_sound(path)


def require_compiler() -> None:
    if not shutil.which((os.environ.get("CXX") or "c++").split()[0]):
        raise RbtuiError(
            "llama.cpp needs a C++ compiler.",
            f"Install one (g++ or clang), and run the script again. {NO_COMPILER}",
        )


def install_llama(lock: IO[bytes], log: IO[bytes]) -> None:
    """Only llama.cpp and what it lacks, so nothing that a running rbtui has loaded is replaced."""
    env = dict(os.environ)
    env.setdefault("CMAKE_BUILD_PARALLEL_LEVEL", str(os.cpu_count()))
    # The image models' library is not used, and is a good part of the build.
    env["CMAKE_ARGS"] = f"-DLLAVA_BUILD=OFF {env.get('CMAKE_ARGS', '')}"
    # As in scripts/install. A URL, since pip splits these variables at spaces.
    for name in ("PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT"):
        env[name] = f"{VERSIONS.as_uri()} {env.get(name, '')}"
    command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", "-v", PIN]
    lean = ROOT / "scripts" / "kit" / "only-libllama.cmake"
    command += [f"--config-settings=cmake.define.CMAKE_PROJECT_INCLUDE={lean}"]
    # pip holds the lock too, so a build that outlives this process still keeps others out.
    done = subprocess.run(command, env=env, stdout=log, stderr=log, pass_fds=[lock.fileno()])
    if done.returncode:
        raise RbtuiError(
            f"pip could not install llama.cpp: {LOG} says why.",
            f"Mend that, and run the script again. {NO_COMPILER}",
        )


def take(lock: IO[bytes], patience: float) -> bool:
    """rbtui holds it for an instant, to see whether it is held."""
    deadline = time.monotonic() + patience
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)


def in_foreground(lock: IO[bytes]) -> None:
    if has_llama():
        return
    if not take(lock, 0.2):
        say(f"Waiting for the build of llama.cpp that has already begun. See {LOG}.")
        fcntl.flock(lock, fcntl.LOCK_EX)
        if has_llama():
            return
    FAILURE.unlink(missing_ok=True)
    require_compiler()
    say(f"llama.cpp is compiled once, which takes 2 to 10 quiet minutes. See {LOG}.")
    with LOG.open("wb", buffering=0) as log:
        try:
            install_llama(lock, log)
        except RbtuiError:
            say("\n".join(LOG.read_text(errors="replace").splitlines()[-30:]))
            raise


def in_background(lock: IO[bytes]) -> None:
    """Returns at once. The work goes on in a child, which outlives the terminal."""
    if not take(lock, 0.2):
        say(f"The `fast` judge is still being installed. See {LOG}.")
        return
    FAILURE.unlink(missing_ok=True)
    config = load_config(Workspace.selected_home() or Workspace.demo_home())
    network, entry = NetworkPolicy(config.offline, config.allowed_addresses), catalogue()[ENCODER]
    compiles, downloads = not has_llama(), not has_encoder()
    if compiles:
        require_compiler()  # the encoder is of no use without llama.cpp
        network.check(None, "download llama.cpp")
    if downloads:
        network.check(entry.url(entry.files[0]), f"download {ENCODER}")
    if not (compiles or downloads):
        return

    if child := os.fork():
        size = (entry.download_size or 0) / MEGABYTE
        work = ["compiling llama.cpp (2 to 10 minutes)"] * compiles
        work += [f"downloading {ENCODER} ({size:,.0f} MB, {entry.licence})"] * downloads
        say(f"In the background, for the `fast` judge: {' and '.join(work)}.")
        say(f"That goes on after you quit. Its log is {LOG}, and `kill {child}` stops it.")
        return
    with LOG.open("wb", buffering=0) as log:
        detach(log)
        with ThreadPoolExecutor() as pool:
            jobs = [pool.submit(install_llama, lock, log)] if compiles else []
            if downloads:
                jobs.append(pool.submit(finish, ModelFolder(models_folder()).get(entry, network)))
        if errors := [str(error) for job in jobs if (error := job.exception())]:
            record(" ".join(errors))
        else:
            say("The `fast` judge is ready.")


def detach(log: IO[bytes]) -> None:
    os.setsid()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    os.nice(19)
    # Linux shares the processor between sessions first, where a process's own priority is nothing.
    with suppress(OSError):
        Path("/proc/self/autogroup").write_text("19")

    def stop_the_build_too(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        # Ninja gives each compiler a process group of its own.
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                process.terminate()
        signal.raise_signal(signal.SIGTERM)

    signal.signal(signal.SIGTERM, stop_the_build_too)


def record(failure: str) -> None:
    FAILURE.write_text(failure, "utf-8")
    say(f"The `fast` judge could not be installed. {failure}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--background", action="store_true")
    background = parser.parse_args().background
    with LOCK.open("ab") as lock:
        try:
            (in_background if background else in_foreground)(lock)
        except RbtuiError as error:
            if not background:
                sys.exit(f"{error}\nAll but the `fast` and `full` judges is installed.")
            record(str(error))
        except KeyboardInterrupt:
            sys.exit(130)


if __name__ == "__main__":
    main()
