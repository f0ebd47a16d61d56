"""Files that are not UTF-8, through each command that imports."""

import json

import pytest

from rbtui.core.records import RunKey
from tests.support.git import Repo
from tests.support.reports import KEY, finding, golden, reviewbench_folder

RUSSIAN = "Файл не закрыт"
KOI8 = "koi8-r"  # never detected, so only the option can get it right


def saved(path, value, encoding):
    path.write_bytes(json.dumps(value, ensure_ascii=False).encode(encoding))
    return path


@pytest.fixture
def bench(rbtui, tmp_path):
    folder = reviewbench_folder(tmp_path / "bench", {7: [golden(RUSSIAN)]}, [7])
    path = folder / f"golden/{KEY}.json"
    saved(path, json.loads(path.read_bytes()), KOI8)
    rbtui("import", "bench", folder, "--encoding", KOI8)
    return folder


def found(workspace, agent="bot", key=KEY):
    return workspace.store.reviews.get(RunKey(agent), key).findings


@pytest.mark.parametrize("rows", [1, 300])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_findings_have_the_ids_that_they_have_in_utf8(
    rbtui, workspace, bench, tmp_path, encoding, rows
):
    lines = (f"a.py,{n + 1},La requête {n} n’est pas protégée\r\n" for n in range(rows))
    text, ids = "file,line,message\r\n" + "".join(lines), []
    for saved_as in ("utf-8", encoding):
        data = text.encode(saved_as)
        rbtui("import", "findings", "-", "--agent", "bot", "--replace", input=data)
        ids.append([one.id for one in found(workspace)])
    assert ids[0] == ids[1] and len(ids[0]) == rows


def test_each_import_takes_the_named_encoding(rbtui, workspace, bench, tmp_path):
    assert [one.message for one in workspace.store.golden.imported(KEY)] == [RUSSIAN]
    report = saved(tmp_path / "report.json", [finding("Утечка")], KOI8)
    rbtui("import", "findings", report, "--agent", "bot", "--encoding", KOI8)
    rbtui("import", "golden", report, "--replace", "--encoding", KOI8)
    details = [{"pr_key": KEY, "candidate_findings": [finding("Утечка", status="novel_tp")]}]
    path = saved(tmp_path / "details.json", details, KOI8)
    rbtui("import", "judgments", path, "--agent", "other", "--judge", "j", "--encoding", KOI8)
    stored = [*found(workspace), *workspace.store.golden.imported(KEY), *found(workspace, "other")]
    assert [one.message for one in stored] == ["Утечка"] * 3


def test_triage_takes_the_named_encoding(rbtui, workspace, tmp_path, monkeypatch):
    repo = Repo(tmp_path / "app")
    repo.commit({"old.py": "pass\n"})
    repo.branch("feature")
    repo.write({"a.py": "pass\n"})
    monkeypatch.chdir(repo.path)
    data = f"a.py:1: {RUSSIAN}\n".encode(KOI8)
    key = rbtui("triage", "--no-tui", "--encoding", KOI8, input=data).stdout.strip()
    assert [one.message for one in found(workspace, "stdin@triage", key)] == [RUSSIAN]


def test_a_guess_is_named_and_a_wrong_option_stores_nothing(rbtui, workspace, bench, tmp_path):
    report = saved(tmp_path / "report.json", [finding(RUSSIAN)], "cp1251")
    command = ("import", "findings", report, "--agent", "bot")
    assert "no text encoding" in rbtui(*command, "--encoding", "russian", code=1).stderr
    assert "line 1: not valid UTF-8" in rbtui(*command, "--encoding", "utf-8", code=1).stderr
    assert not workspace.store.reviews.runs()
    assert "read as cp1251" in rbtui(*command).stdout
    assert [one.message for one in found(workspace)] == [RUSSIAN]
