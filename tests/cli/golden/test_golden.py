import json
import re
import shlex
from pathlib import Path

import pytest

from rbtui.flows.golden import edit as golden_edit
from rbtui.flows.triage.verdicts import VerdictRecorder
from tests.support.mining import comment, rows, saved, shop
from tests.support.models import install_encoder
from tests.support.records import add_review, finding

GUIDE = Path(__file__).parents[3] / "docs" / "own-benchmark.md"
SAME = "total skips the first item, as the range starts at 1"


@pytest.fixture
def pr(rbtui, workspace, tmp_path):
    """PR 1 of a mined shop, with its two proposals."""
    rbtui("golden", "mine", shop(tmp_path / "shop").path)
    return workspace.find_pr("local_shop_1")


@pytest.fixture
def listed(rbtui):
    return lambda *flags: json.loads(rbtui("golden", "list", "--json", *flags).stdout)


def scores(rbtui, *flags):
    return {row["agent"]: row for row in json.loads(rbtui("score", "--json", *flags).stdout)}


def review_everything(workspace, pr, agent, *findings):
    for other in workspace.store.prs.all():
        add_review(workspace, other, agent, *(findings if other == pr else ()))


def test_nothing_is_scored_until_it_is_accepted(rbtui, workspace, pr, listed):
    first, second = listed("--proposed")
    assert [first[name] for name in ("pr_key", "file", "start_line", "end_line")] == [
        pr.key, "cart.py", 7, 7,
    ]  # fmt: skip
    review_everything(workspace, pr, "bot", finding(SAME, 7, "cart.py"))
    rbtui("judge")
    assert listed() == [] and scores(rbtui)["bot"]["grounded_recall"] is None
    rbtui("golden", "accept", code=2)
    assert "compared 1 pair" in rbtui("golden", "accept", first["id"][:6]).stderr
    assert scores(rbtui)["bot"]["grounded_recall"] == 1
    assert "compared 1 pair" in rbtui("golden", "accept", "--all").stderr
    assert scores(rbtui)["bot"]["grounded_recall"] == 0.5
    rbtui("golden", "reject", first["id"])
    assert scores(rbtui)["bot"]["grounded_precision"] == 0
    rbtui("golden", "discard", second["id"])
    assert [(one["id"], one["valid"]) for one in listed()] == [(first["id"], False)]
    history = json.loads(rbtui("golden", "history", "--json").stdout)
    assert [event["summary"].partition(":")[0] for event in history] == [
        "Discarded",
        "Accepted, known false",
        "Accepted in bulk, true",
        "Accepted, true",
        "Proposed 2 findings from shop",
    ]
    assert {event["author"] for event in history} == {"tester"}


def test_an_agent_s_findings_merge_and_its_own_can_be_excluded(rbtui, workspace, pr, listed):
    own = finding("The coupon name can escape its folder with ../", 18, "cart.py")
    review_everything(
        workspace, pr, "bot", finding(SAME, 7, "cart.py"), own, finding("x", 1, "no.py")
    )
    done = rbtui("golden", "gather", "--agent", "bot", "--json")
    assert "Proposed 1 finding on 1 PR; merged with another 1." in done.stderr
    assert "Left out: code not in the evaluated revision 1." in done.stderr
    assert json.loads(done.stdout) == listed("--proposed")
    assert [[source["producer"] for source in one["sources"]] for one in listed("--proposed")] == [
        ["later_fix", "agent:bot"],
        ["later_fix"],
        ["agent:bot"],
    ]
    assert "Proposed 0 findings" in rbtui("golden", "gather", "--agent", "bot").stdout
    rbtui("golden", "accept", "--all")
    assert "bot supplied golden findings" in rbtui("score").output
    assert scores(rbtui)["bot"]["grounded_recall"] == pytest.approx(2 / 3)
    assert scores(rbtui, "--exclude-producer", "agent:bot")["bot"]["grounded_recall"] == 0.5


def test_mining_as_json_prints_the_proposals(rbtui, pr, listed, tmp_path):
    again = rbtui("golden", "mine", tmp_path / "shop", "--json")
    assert json.loads(again.stdout) == listed("--proposed") != []
    assert "gathered before 2" in again.stderr


def test_an_audit_s_labels_survive_accepting_in_bulk(rbtui, pr, listed, tmp_path):
    (audit := tmp_path / "audit.csv").write_text(
        "file,line,message,severity,tp_fp\ncart.py,19,The file is never closed,low,fp\n"
    )
    rbtui("golden", "gather", "--from", audit, "--pr", pr.key)
    rbtui("golden", "accept", "--all", "--producer", "audit")
    assert [(one["valid"], one["severity"], one["producer"]) for one in listed()] == [
        (False, "low", "audit:audit")
    ]


def test_findings_are_written_edited_and_split(rbtui, pr, listed):
    written = rbtui(
        "golden",
        "add",
        pr.key,
        "Reads any file",
        "--at",
        "./cart.py:18-19",
        "--severity",
        "critical",
    )
    edited = rbtui("golden", "edit", written.stdout.strip(), "--at", "cart.py:18").stdout.strip()
    rbtui("golden", "split", edited, "Reads any file", "No encoding is given")
    assert [(one["message"], one["end_line"], one["severity"]) for one in listed()] == [
        ("Reads any file", 18, "high"),
        ("No encoding is given", 18, "high"),
    ]
    proposal = listed("--proposed")[0]["id"]
    new = rbtui("golden", "edit", proposal, "--message", "Skips one\x1b[2J").stdout.strip()
    assert len(listed()) == 2 and len(listed("--proposed")) == 2
    shown = rbtui("golden", "show", new).stdout
    assert "Skips one␛[2J" in shown and "Fix total skipping" in shown and "-    for index" in shown
    for place, said in [("cart.py:99", "has 20 lines"), ("cart.js:1", "has no file")]:
        assert said in rbtui("golden", "add", pr.key, "x", "--at", place, code=1).stderr
    assert "No golden finding" in rbtui("golden", "accept", "zzzzzz", code=1).stderr


def test_merging_and_splitting_move_sources_and_undo_moves_them_back(rbtui, workspace, pr, listed):
    def sources():
        return [[source["start_line"] for source in one["sources"]] for one in listed("--proposed")]

    recorder = VerdictRecorder(workspace)
    golden_edit.merge(recorder, rows(workspace))
    assert sources() == [[7, 13]]
    golden_edit.split(recorder, rows(workspace, "proposed")[0])
    assert sources() == [[7], [13]]
    recorder.undo()
    assert sources() == [[7, 13]]
    recorder.undo()
    assert sources() == [[7], [13]]

    review_everything(workspace, pr, "bot", finding(SAME, 8, "cart.py"))
    rbtui("golden", "gather", "--agent", "bot")
    assert sources() == [[7, 8], [13]]
    golden_edit.split(recorder, rows(workspace, "proposed")[0])
    assert sources() == [[7], [13], [8]]
    recorder.undo()
    assert sources() == [[7, 8], [13]]


def test_suggestions_are_marked_and_accepting_does_not_adopt_them(rbtui, workspace, pr, listed):
    install_encoder(workspace)
    assert "for 2 proposals" in rbtui("golden", "suggest", "--judge", "fast").stdout
    first = listed("--proposed")[0]
    suggested = first["suggested_label"]
    assert first["category"] is None and suggested["judge"] == "fast"
    assert f"{suggested['category']}?" in rbtui("golden", "list", "--proposed").stdout
    rbtui("golden", "accept", first["id"])
    assert [listed()[0][name] for name in ("severity", "category")] == [None, None]
    assert f"{suggested['category']}?" in rbtui("golden", "list").stdout


def test_an_exported_set_comes_back_with_the_same_version(rbtui, pr, listed, tmp_path):
    def stats(*home):
        return json.loads(rbtui(*home, "golden", "stats", "--json").stdout)

    before = stats()
    assert (before["pr_count"], before["clean_count"], before["proposed_count"]) == (4, 3, 2)
    assert before["sources"] == [{"name": "later fix", "count": 0, "proposed": 2}]
    first, second = listed("--proposed")
    rbtui("golden", "edit", first["id"], "--severity", "high", "--category", "correctness")
    rbtui("golden", "accept", first["id"])
    rbtui("golden", "reject", second["id"])
    assert stats()["golden_hash"] != before["golden_hash"]
    rbtui("export", "bench", "--out", tmp_path / "bench")
    home = ("--home", tmp_path / "other")
    rbtui(*home, "import", "bench", tmp_path / "bench")
    assert stats(*home) == stats()
    assert json.loads(rbtui(*home, "golden", "list", "--json").stdout) == listed()
    assert "Python" in rbtui("golden", "stats").stdout


def test_the_guide_s_commands_lead_to_a_leaderboard(rbtui, tmp_path, monkeypatch):
    team = shop(tmp_path / "shop")
    head = team.git("rev-parse", "topic-1")
    monkeypatch.chdir(tmp_path)
    Path("comments").mkdir()
    saved(Path("comments/all.json"), [comment(1, head, 18, "A name with ../ reads any file.")])
    saved(Path("prs.json"), [{"number": 1, "title": "Add a cart", "headRefOid": head}])
    Path("bugs.csv").write_text("key,title,severity,pr\nSHOP-1,Totals are short,high,3\n")
    Path("audit.csv").write_text("pr,file,line,message\n2,tax.py,2,The rate is hard-coded\n")
    Path("results").mkdir()
    for number in range(1, 5):
        saved(
            Path(f"results/pr-{number}.json"),
            [{"file": "cart.py", "line": 7, "message": SAME}][: number == 1],
        )
    commands = re.findall(r"^rbtui (.*?)(?:\s+#.*)?$", GUIDE.read_text(), re.MULTILINE)
    outputs = {}
    for command in commands:
        # The workbench needs a terminal, and has tests of its own.
        outputs[command] = rbtui(*shlex.split(command), code=int(command == "golden review")).stdout
    assert len(commands) > 10
    assert re.search(r"^ *1 +reviewer ", outputs["score"], re.MULTILINE)
