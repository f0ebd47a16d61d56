"""A Python environment in which llama.cpp is really absent, until a test puts it there."""

import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]
_INSTALLED = Path(sysconfig.get_path("purelib"))


class Environment:
    """Links to this one's packages, but for those whose names start with any of `without`."""

    def __init__(self, folder, without=("llama_cpp",)):
        venv.create(folder, symlinks=True)
        self.folder, self.python = folder, folder / "bin" / "python"
        self.packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
        self.rbtui = (self.python, "-P", "-m", "rbtui")
        for path in _INSTALLED.iterdir():
            if not path.name.startswith(without) and path.suffix != ".pth":
                (self.packages / path.name).symlink_to(path)
        (self.packages / "rbtui.pth").write_text(f"{ROOT}\n")

    def add_llama(self):
        for path in sorted(_INSTALLED.glob("llama_cpp*")):
            (self.packages / path.name).symlink_to(path)
