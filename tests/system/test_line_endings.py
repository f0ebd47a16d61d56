"""The project's own checkout, under the setting that Git for Windows suggests."""

import subprocess
from pathlib import Path

from rbtui.formats.benchmarks.sample_corpus import read_samples
from tests.support.git import git

ROOT = Path(__file__).parents[2]
# Scripts, samples, fixtures, snapshots, and what the judges' fingerprints are made from.
EXACT = (".ci", "scripts", "sample_prs", "tests/fixtures", "tests/snapshots", "rbtui/judge")


def test_a_clone_with_autocrlf_has_the_same_bytes(tmp_path):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    git(tmp_path, "init", origin)
    in_project = (f"--git-dir={origin / '.git'}", f"--work-tree={ROOT}")
    git(ROOT, *in_project, "add", *EXACT, *ROOT.glob(".gitattributes"))
    git(origin, "commit", "--message", "The project")
    git(tmp_path, "clone", "--config", "core.autocrlf=true", origin, clone)

    names = git(clone, "ls-files", "-z").split("\0")[:-1]
    changed = [name for name in names if (clone / name).read_bytes() != (ROOT / name).read_bytes()]
    assert len(names) > 200 and changed == []
    assert read_samples(clone / "sample_prs") == read_samples(ROOT / "sample_prs")
    subprocess.run(["bash", "-n", clone / "scripts" / "demo"], check=True)
