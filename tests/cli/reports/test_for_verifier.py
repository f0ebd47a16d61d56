"""`--for-verifier`, against ReviewBench's checks as they are written out here."""

import json
import re
from dataclasses import replace

import pytest

from rbtui.core.records import Finding
from tests.support.records import add_golden, add_pr, add_review, finding, golden

ODD = [
    Finding("No place"),
    Finding("No line", "app.py"),
    finding("A drive", file="C:/app.py"),
    finding("Outside", file="../app.py"),
    finding("\ufeff "),
    finding("Too far", line=2**53),
    finding("Mendable", file="./src\\a//b.py", producer=" "),
    finding("Plain"),
]


def check_pr(pr, name):
    nwo = re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+)", pr["repo"])[1]
    assert pr["pr_number"] >= 1 and re.fullmatch("[0-9a-f]{80}", pr["base"] + pr["head"])
    assert name == f"{nwo.replace('/', '_')}_{pr['pr_number']}-{pr['head'][:8]}"


def checked(file):
    content = json.loads(file.read_text())
    check_pr(content["pr"], file.stem)
    assert content["pr_key"] == file.stem
    for one in content["findings"]:
        assert not {"", ".", ".."} & set(one["file"].split("/"))
        assert not set("\\:") & set(one["file"])
        assert 1 <= one["start_line"] <= one["end_line"] < 2**53
        assert one["message"].strip("\ufeff ") and ("tp_fp" in one or one["producer"].strip())
    return [(one["file"], one["message"]) for one in content["findings"]]


@pytest.fixture
def prs(workspace):
    usual, unnumbered, clean = add_pr(workspace), add_pr(workspace, 0), add_pr(workspace, 2)
    nested = replace(usual, key="nested", nwo="acme/team/shop", number=3)
    workspace.store.prs.save(nested)
    workspace.store.sets.add("main", [nested.key])
    for pr in (usual, unnumbered, nested):
        add_review(workspace, pr, "bot", *ODD)
        labelled = (replace(one, label=golden("").label) for one in ODD)
        add_golden(workspace, pr, *labelled, golden("Plain", valid=False), golden("?", valid=None))
    add_review(workspace, clean, "bot")
    return usual, clean


KEPT = [("src/a/b.py", "Mendable"), ("app.py", "Plain")]


def test_candidate_files_pass_and_the_rest_is_told(rbtui, prs, tmp_path):
    said = rbtui(
        "export", "findings", "--agent", "bot", "--for-verifier", "--out", tmp_path / "out"
    )
    found = {file.stem: checked(file) for file in (tmp_path / "out").iterdir()}
    assert found == {prs[0].key: KEPT, prs[1].key: []}
    for note in (
        f"1 finding with no file, in {prs[0].key}",
        "2 findings with no line",
        "2 findings whose path has a colon or leaves",
        "1 finding with no message",
        "1 PR with no number",
        "not named OWNER/NAME: nested",
        "2 PRs got one",
    ):
        assert note in " ".join(said.stderr.split())


def test_a_benchmark_passes(rbtui, prs, tmp_path):
    out = tmp_path / "out"
    said = rbtui("export", "bench", "--for-verifier", "--test-set", "main", "--out", out).stderr
    assert {file.stem: checked(file) for file in (out / "golden").iterdir()} == {prs[0].key: KEPT}
    for listing in ("manifest.json", "test/test.json"):
        [entry] = json.loads((out / "corpus" / listing).read_text())
        check_pr(entry, prs[0].key)
        assert entry["title"] and entry["repo"].endswith(entry["nwo"])
    for why in ("with no golden set", "with no label", "with the place and words of another"):
        assert why in " ".join(said.split())


def test_without_the_flag_nothing_is_left_out(rbtui, prs, tmp_path):
    rbtui("export", "findings", "--agent", "bot", "--out", tmp_path / "out")
    content = json.loads((tmp_path / "out" / f"{prs[0].key}.json").read_text())
    assert len(content["findings"]) == len(ODD) and content["pr"]["repo"] == prs[0].repo


@pytest.mark.parametrize("what", [["bench"], ["findings", "--agent", "bot"]])
def test_no_export_is_written_if_no_pr_passes(rbtui, workspace, tmp_path, what):
    pr = add_pr(workspace, 0)
    add_golden(workspace, pr, golden("Leak"))
    add_review(workspace, pr, "bot")
    refused = rbtui("export", *what, "--for-verifier", "--out", tmp_path / "out", code=1)
    assert "with no number" in refused.stderr and not (tmp_path / "out").exists()
