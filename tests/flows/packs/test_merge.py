"""Making packs, and merging them."""

import hashlib
import json
import shutil
from dataclasses import replace

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import Comparison, JudgeIdentity
from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.judges.choice import chosen_judge, set_default_judge
from rbtui.flows.judges.models import add_model
from rbtui.flows.packs.create import create_pack
from rbtui.flows.packs.merge import Merging, import_pack
from rbtui.flows.packs.scope import Contents
from rbtui.flows.prs.code import mirror_of, open_code
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.snapshots import save_snapshot
from rbtui.flows.triage.queue import DISPUTED, gathered, questions_of
from rbtui.flows.triage.verdicts import VerdictRecorder, record
from rbtui.flows.workspace import Workspace
from rbtui.formats.packs.records import KINDS
from rbtui.store.agents import AgentStore
from rbtui.store.mining import Mined
from tests.support.git import Repo, git
from tests.support.models import install_encoder
from tests.support.packs import facts, fill_every_table, members
from tests.support.records import RECORDED, add_golden, add_pr, add_review, finding, golden
from tests.support.reports import dump

RUN = RunKey("bot@v1")


@pytest.fixture
def prs(workspace, tmp_path):
    return fill_every_table(workspace, tmp_path)


@pytest.fixture
def other(isolated, tmp_path):
    with Workspace(tmp_path / "other") as opened:
        yield opened


@pytest.fixture
def twin(workspace, prs, other):
    """Another person's copy of the workspace."""
    send(workspace, other)
    return other


def send(source, target, contents=None, **merging):
    file = source.home.parent / "sent.rbpack"
    finish(create_pack(source, file, contents or Contents(logs=True)))
    return "\n".join(finish(import_pack(target, file, Merging(**merging))).lines())


def standing(workspace, pr, subject):
    said = workspace.store.decisions.current(pr.key).get("valid", subject.id)
    return {verdict.author: verdict.change.value for verdict in said.verdicts}


def say(workspace, pr, subject, valid, author):
    record(workspace, pr.key, [NewVerdict("valid", subject.id, valid)], author=author)


def test_everything_arrives_and_a_second_import_changes_nothing(workspace, twin):
    packed = members(twin.home.parent / "sent.rbpack")
    empty = [name for name, data in packed.items() if len(data.splitlines()) < 2]
    assert empty == ["records/standing_rules.jsonl"]  # they go with scans
    assert facts(twin) == facts(workspace)
    before = dump(twin), sorted(twin.repos_dir.rglob("*"))
    for conflicts in ("stop", "keep", "replace"):
        assert send(workspace, twin, conflicts=conflicts) == "The pack holds nothing new."
    assert (dump(twin), sorted(twin.repos_dir.rglob("*"))) == before
    assert send(twin, workspace) == "The pack holds nothing new."


def test_a_dry_run_says_the_same_and_writes_nothing(workspace, prs, other):
    before = dump(other)
    rehearsed = send(workspace, other, dry_run=True)
    assert dump(other) == before and not any(other.repos_dir.iterdir())
    done = send(workspace, other)
    assert rehearsed.split("\n")[0].replace("Would import", "Imported") == done.split("\n")[0]


def test_a_part_holds_nothing_of_the_rest(workspace, prs, other, tmp_path):
    send(workspace, other, Contents(sets=["small"]))
    assert other.store.sets.names() == ["small"]
    assert facts(other)["scores"]["small"] == facts(workspace)["scores"]["small"]
    assert not mirror_of(other, prs[0].nwo).has_commit(prs[0].head)
    packed = b"".join(members(tmp_path / "sent.rbpack").values())
    assert prs[0].key.encode() not in packed and b"private log" not in packed

    send(workspace, other, Contents(prs=[prs[0].key[:11]], code=False))
    assert other.store.sets.members("main") == [prs[0].key]
    assert open_code(other, prs[0]) is None
    send(workspace, other)  # code and logs can follow later
    assert open_code(other, prs[0])
    assert {attempt.log for attempt in AgentStore(other.store).attempts(logs=True)} == {
        "a private log"
    }


def test_code_from_a_shallow_clone_arrives(workspace, other, tmp_path):
    repo = Repo(tmp_path / "deep")
    *_, base, head = (repo.commit({"a.py": f"x = {n}\n"}) for n in range(5))
    git(tmp_path, "clone", "--depth=2", repo.path.as_uri(), "shallow")
    repo.path = tmp_path / "shallow"
    workspace.store.prs.save(pr := repo.as_pr(workspace, base, head))
    send(workspace, other)
    assert b"+x = 4" in open_code(other, pr).patch()


def test_local_settings_stay_and_choices_here_are_not_changed(workspace, prs, other, tmp_path):
    workspace.store.settings.set("chat", {"servers": ["http://127.0.0.1:1"]})
    add_pr(other, 9, "own")
    set_default_judge(other, "words")
    assert "this workspace keeps `words`" in send(workspace, other)
    assert (chosen_judge(other), other.find_set()) == ("words", "own")
    assert b"127.0.0.1" not in members(tmp_path / "sent.rbpack")["records/settings.jsonl"]


def test_an_imported_agent_does_not_run_until_it_is_confirmed(workspace, twin, rbtui):
    refused = rbtui("--home", twin.home, "run", "bot@v1", "--no-sandbox", code=1)
    assert "agent confirm" in refused.stderr
    agents = AgentStore(workspace.store)
    ((spec, _),) = agents.all().values()
    AgentStore(twin.store).save("bot@v1", spec | {"command": ["other"]}, confirmed=True)
    assert "keeps the definition" in send(twin, workspace, conflicts="replace")
    assert agents.all() == {"bot@v1": (spec, True)}


def test_two_peoples_verdicts_combine_and_disputes_reach_triage(workspace, prs, twin):
    _, disputed, agreed = workspace.store.reviews.get(RUN, prs[0].key).findings
    for subject, ours, theirs in ((disputed, True, False), (agreed, True, True)):
        say(workspace, prs[0], subject, ours, "first")
        say(twin, prs[0], subject, theirs, "second")
    assert "disagree on 1 question" in send(twin, workspace)
    assert standing(workspace, prs[0], agreed) == {"first": True, "second": True}
    asked = questions_of(CaseCache(workspace).case(prs[0].key))
    assert [(q.lead, len(q.members)) for q in gathered(asked, {}) if q.priority[0] == DISPUTED] == [
        (disputed, 3)
    ]

    say(workspace, prs[0], disputed, True, "first")
    send(workspace, twin)
    assert standing(twin, prs[0], disputed) == {"first": True}


def test_two_people_with_one_login_stay_apart_as_packs_go_back_and_forth(workspace, prs, twin):
    pr = prs[0]
    one, two, three = workspace.store.reviews.get(RUN, pr.key).findings
    say(workspace, pr, one, True, "root")
    say(twin, pr, one, False, "root")
    assert "under the name root (2)" in send(twin, workspace)
    assert standing(workspace, pr, one) == {"root": True, "root (2)": False}
    say(twin, pr, two, False, "root")
    send(twin, workspace)
    assert standing(workspace, pr, two) == {"first": True, "root (2)": False}

    say(workspace, pr, three, True, "root")
    send(workspace, twin)
    assert standing(twin, pr, one) == {"root (2)": True, "root": False}
    assert standing(twin, pr, three) == {"root (2)": True}
    say(twin, pr, three, False, "root")
    send(twin, workspace)
    assert standing(workspace, pr, three) == {"root": True, "root (2)": False}


def test_one_person_on_two_machines_can_change_their_mind(workspace, prs, twin):
    one = workspace.store.reviews.get(RUN, prs[0].key).findings[0]
    say(workspace, prs[0], one, True, "root")
    send(workspace, twin)
    say(twin, prs[0], one, False, "root")
    send(twin, workspace)
    assert standing(workspace, prs[0], one) == {"root": False}


def test_an_author_can_be_renamed(workspace, prs, other):
    with pytest.raises(RbtuiError, match=r"Nobody named third.*first, tester"):
        send(workspace, other, names={"third": "x"})
    assert not other.store.prs.keys()
    send(workspace, other, names={"first": "lab"})
    assert {verdict.author for verdict in other.store.decisions.all()} == {"lab", "tester"}


def other_review(workspace, pr):
    add_review(workspace, pr, "bot@v1", finding("Another result"))


def other_golden(workspace, pr):
    add_golden(
        workspace, pr, golden("The limit is unchecked", line=2, severity="low"), golden("New")
    )


def other_golden_label(workspace, pr):
    proposal = workspace.store.golden.stored(pr.key)[-1].finding
    sql = "UPDATE findings SET label = '{\"valid\":false}' WHERE id = ?"
    workspace.store.connection.write(sql, [proposal.id])


def other_base(workspace, pr):
    workspace.store.prs.save(replace(pr, base=pr.head))


def results(workspace):
    return [
        (pr["base"], pr["reviews"], [g for g in pr["golden"] if g["membership"] != "removed"])
        for pr in facts(workspace)["prs"]
    ]


@pytest.mark.parametrize("change", [other_review, other_golden, other_golden_label, other_base])
def test_conflicting_results_stop_the_import_until_the_user_chooses(workspace, prs, twin, change):
    change(twin, prs[0])
    say(twin, prs[1], workspace.store.reviews.get(RUN, prs[1].key).findings[0], True, "second")
    before, ours = dump(workspace), results(workspace)
    with pytest.raises(RbtuiError, match=f"differ on .*{prs[0].key}.*--keep"):
        send(twin, workspace)
    assert dump(workspace) == before

    assert "1 verdict.\nKept this workspace's" in send(twin, workspace, conflicts="keep")
    assert results(workspace) == ours
    assert "Took the pack's" in send(twin, workspace, conflicts="replace")
    assert results(workspace) == results(twin) != ours
    assert send(twin, workspace) == "The pack holds nothing new."


def test_a_clean_pr_conflicts_with_golden_findings_and_an_unread_one_does_not(workspace, other):
    for number in (1, 2):
        add_golden(other, add_pr(other, number), golden("A bug"))
    unread, clean = add_pr(workspace, 1), add_pr(workspace, 2)
    add_golden(workspace, clean)
    assert f"version of the golden findings of {clean.key}." in send(
        other, workspace, conflicts="keep"
    )
    assert workspace.store.golden.imported(unread.key) and not workspace.store.golden.imported(
        clean.key
    )


def test_a_result_replaces_a_failure_and_never_the_reverse(workspace, prs, twin):
    add_review(twin, prs[0], "broken", finding("It ran here"))
    add_review(twin, prs[0], "bot@v1", status="timed_out")
    send(twin, workspace, conflicts="replace")
    assert {review.status for review in workspace.store.reviews.of_pr(prs[0].key)} == {"ok"}


def test_a_judges_other_answers_and_fingerprint_are_reported(workspace, prs, twin):
    key = prs[0].key
    pair = twin.store.reviews.get(RUN, key).findings[0].id, twin.store.golden.imported(key)[0].id
    twin.store.judges.save_comparisons(RECORDED, [(*pair, Comparison(False, 0.4))])
    twin.store.judges.register(JudgeIdentity(RECORDED.name, "newer"))
    for conflicts, linked in (("stop", True), ("replace", False)):
        said = send(twin, workspace, conflicts=conflicts)
        assert "answered 1 question differently" in said and "another fingerprint" in said
        assert workspace.store.judges.comparisons(RECORDED, key)[pair[0]][pair[1]].linked is linked
    assert workspace.store.judges.current(RECORDED.name) == RECORDED


def test_golden_findings_added_on_both_sides_give_one_golden_set(workspace, prs, twin):
    key = prs[0].key
    for side, index in ((workspace, 1), (twin, 2)):
        promoted = side.store.reviews.get(RUN, key).findings[index]
        VerdictRecorder(side).promote(key, RUN.agent, [promoted], Label(True, "low", "other"))
    proposal = next(e.finding for e in twin.store.golden.stored(key) if e.membership == "proposed")
    Mined(twin.store.connection).set_source(proposal.id, {"sources": [{"n": 1}, {"n": 2}]})
    send(twin, workspace)
    send(workspace, twin)
    assert facts(twin) == facts(workspace)
    assert len(CaseCache(twin).case(key).golden) == 4


def test_stored_scores_merge_in_the_order_of_time(workspace, prs, twin):
    for side, valid in ((twin, True), (workspace, False)):
        say(side, prs[0], side.store.reviews.get(RUN, prs[0].key).findings[2 * valid], valid, "x")
        add_review(side, prs[0], f"agent-{valid}")
        save_snapshot(CaseCache(side), "main", f"said {valid}")
    send(twin, workspace)
    sql = "SELECT DISTINCT snapshot, occasion FROM score_history"
    assert workspace.store.connection.rows(sql)[1:] == [(2, "said True"), (3, "said False")]


def test_a_pack_is_of_one_moment_and_leaves_the_workspace_writable(workspace, prs, other, tmp_path):
    expected = facts(workspace)
    flow = create_pack(workspace, tmp_path / "a.rbpack", Contents(logs=True))
    next(flow)
    add_review(workspace, prs[0], "late", finding("Written while packing"))
    finish(flow)
    finish(import_pack(other, tmp_path / "a.rbpack"))
    assert facts(other) == expected


def test_cancelling_leaves_nothing(workspace, prs, other, tmp_path):
    file = tmp_path / "out" / "a.rbpack"
    flow = create_pack(workspace, file)
    next(step for step in flow if "code" in step.task)
    flow.close()
    assert not any(file.parent.iterdir())
    finish(create_pack(workspace, file))
    before, flow = dump(other), import_pack(other, file)
    next(step for step in flow if step.task == "Merging")
    flow.close()
    assert dump(other) == before and not any(other.repos_dir.iterdir())


def test_models_travel_and_never_replace_an_installed_one(workspace, other, tmp_path):
    encoder = install_encoder(workspace)
    other.models_dir = tmp_path / "other-models"
    assert send(workspace, other, Contents(models=[encoder.stem])) == "Imported 1 model."
    arrived = other.models_dir / encoder.name
    assert arrived.read_bytes() == encoder.read_bytes()
    another = tmp_path / arrived.name
    another.write_bytes(arrived.read_bytes() + b"\0")
    finish(add_model(other, another, replace=True))
    assert "was kept" in finish(import_pack(other, tmp_path / "sent.rbpack")).lines()[1]
    shutil.rmtree(other.models_dir)


def test_the_commands(workspace, prs, rbtui, tmp_path):
    file, home = tmp_path / "a pack.rbpack", ("--home", tmp_path / "new")
    printed = rbtui("pack", "create", file).stdout
    assert printed == f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file}\n"
    assert file.stat().st_mode & 0o077 == 0
    assert len(json.loads(members(file)["manifest.json"])["files"]) == len(KINDS) + 1
    wrong = rbtui(*home, "pack", "import", file, "--sha256", "0" * 64, code=1)
    assert "not the pack expected" in wrong.stderr
    assert "nothing to pack" in rbtui(*home, "pack", "create", file, code=1).stderr
    assert (
        "Imported 2 PRs" in rbtui(*home, "pack", "import", file, "--sha256", printed.upper()).stdout
    )
    assert rbtui(*home, "score", "--json").stdout == rbtui("score", "--json").stdout
    for usage in (["--keep", "--replace"], ["--rename", "first"], ["--sha256", "abc"]):
        rbtui("pack", "import", file, *usage, code=2)
    assert "own file" in rbtui("pack", "create", workspace.home / "rbtui.db", code=1).stderr
    assert "No model named" in rbtui("pack", "create", file, "--model", "x", code=1).stderr
    assert "does not exist" in rbtui("pack", "import", tmp_path / "none", code=1).stderr


@pytest.mark.parametrize(
    "differing", [{"definition": "2", "parts": {}}, {"parts": {"review.py": "edited"}}]
)
def test_two_versions_of_a_reviewer_are_never_mixed(workspace, prs, twin, differing):
    def rounds():
        return [run.round for run in workspace.store.reviews.runs() if run.agent == "script"]

    details = {"definition": "1", "parts": {"review.py": "first"}}
    add_review(workspace, prs[0], "script", finding("Old"), details=details)
    add_review(twin, prs[0], "script", finding("New"), round=2, details=details | differing)
    with pytest.raises(RbtuiError, match="differ on the reviewer script"):
        send(twin, workspace)
    send(twin, workspace, conflicts="keep")
    assert rounds() == [1]
    send(twin, workspace, conflicts="replace")
    assert rounds() == [2]
