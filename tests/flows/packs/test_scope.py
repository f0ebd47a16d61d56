"""A pack holds only what was asked for, and says what that is."""

import pytest

from rbtui.agents.spec import AgentSpec
from rbtui.core.judgments import JudgeIdentity
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.prs.code import mirror_of
from rbtui.flows.triage.verdicts import record
from rbtui.flows.workspace import Workspace
from rbtui.store.agents import AgentStore, Attempt
from tests.support.packs import add_scan, fill_every_table, members
from tests.support.records import add_review, finding

KEY = "hunter2hunter2"


@pytest.fixture
def prs(workspace, tmp_path):
    return fill_every_table(workspace, tmp_path)


@pytest.fixture
def send(rbtui, tmp_path):
    """Packs and imports. Gives what was said, the records, and the workspace that got them."""
    opened = []

    def send(*options):
        file, home = tmp_path / "a.rbpack", tmp_path / f"other-{len(opened)}"
        said = rbtui("pack", "create", file, *options).stderr
        rbtui("--home", home, "pack", "import", file)
        opened.append(Workspace(home))
        return said, b"".join(members(file).values()).decode(errors="replace"), opened[-1]

    yield send
    for workspace in opened:
        workspace.close()


def test_a_scan_stays_behind_unless_it_is_asked_for(workspace, prs, send, tmp_path):
    scan = add_scan(workspace, tmp_path)
    workspace.store.sets.add("main", [scan.key])
    for options in ((), ("--set", "main")):
        said, records, other = send(*options)
        assert "Left out: 1 branch scan" in said and "Branch scans" not in said
        assert scan.key not in records and "Not ignored" not in records and "B101" not in records
        assert other.store.sets.members("main") == [pr.key for pr in prs]
        assert not mirror_of(other, scan.nwo).has_commit(scan.head)
    for options in (("--scans",), ("--pr", scan.key)):
        said, records, other = send(*options)
        assert "Branch scans: 1, with their uncommitted and untracked files" in said
        assert other.find_pr(scan.key).kind == "scan" and "B101" in records
        assert mirror_of(other, scan.nwo).has_commit(scan.head)


def test_a_workspace_of_scans_says_how_to_pack_them(workspace, rbtui, tmp_path):
    add_scan(workspace, tmp_path)
    assert "--scans adds them" in rbtui("pack", "create", tmp_path / "a.rbpack", code=1).stderr


def test_a_part_holds_only_the_agents_and_judges_that_saw_it(workspace, prs, send):
    spec = AgentSpec("unrelated", command=("internal-tool",))
    AgentStore(workspace.store).save(spec.address, spec.to_json(), confirmed=True)
    workspace.store.judges.register(JudgeIdentity("full", "f", {"servers": ["http://internal"]}))
    said, records, other = send("--set", "small")
    assert "unrelated" not in records and "internal" not in records and '"main"]' not in records
    assert list(AgentStore(other.store).all()) == ["bot@v1"]
    assert said.splitlines()[-8:] == [
        "  Sets: small",
        f"  Code, with its history: {prs[1].nwo}",
        "  Golden findings: 4",
        "  Findings: 9 by bot@v1, broken",
        "  Alarms outside the change: 3",
        "  Verdicts and notes: 1, with their history",
        "  Agents' definitions: bot@v1",
        "  Agents with a prompt or note: 1",
    ]
    for options in ((), ("--set", "small", "--agent", "unrelated")):
        assert "Agents' definitions: bot@v1, unrelated" in send(*options)[0]


@pytest.mark.parametrize(
    "fields",
    [
        {"command": ("review", "--api-key", KEY)},
        {"command": ("sh", "-c", f"API_KEY={KEY} review")},
        {"command": ("review",), "environment": {"LLM_TOKEN": KEY}},
        {"command": ("review",), "configuration": {"api_key": KEY}},
    ],
)
def test_a_stored_credential_never_enters_a_pack(workspace, prs, send, fields):
    spec, agents = AgentSpec("keyed", **fields), AgentStore(workspace.store)
    agents.save(spec.address, spec.to_json(), confirmed=True)
    details = {"configuration": dict(spec.configuration), "error": f"Refused {KEY}"}
    add_review(workspace, prs[0], "keyed", finding(f"I was given {KEY}"), details=details)
    echoes = {"error": f"Bad: {KEY}", "log": f"Using {KEY}", "output": KEY.encode()}
    agents.add_attempt(Attempt("keyed", 1, prs[0].key, 1, "ok", **echoes))
    said, records, other = send("--logs")
    assert KEY not in records + said
    assert "Left out: the definition of keyed" in said and "--secret" in said
    assert list(AgentStore(other.store).all()) == ["bot@v1"]
    (attempt,) = AgentStore(other.store).attempts("keyed", logs=True)
    assert (attempt.log, attempt.output) == ("Using [secret]", b"[secret]")
    assert len(other.store.reviews.of_pr(prs[0].key, "keyed")[0].findings) == 1


def test_the_credential_of_an_agent_that_was_removed_is_masked_in_its_reviews(workspace, prs, send):
    add_review(workspace, prs[0], "gone", details={"configuration": {"api_key": KEY, "k": "3"}})
    _, records, other = send()
    assert KEY not in records
    (review,) = other.store.reviews.of_pr(prs[0].key, "gone")
    assert review.details["configuration"] == {"api_key": "[secret]", "k": "3"}


def test_reasons_and_standing_rules_are_named_on_both_sides(workspace, rbtui, tmp_path):
    scan = add_scan(workspace, tmp_path)
    [review] = workspace.store.reviews.of_pr(scan.key)
    record(workspace, scan.key, [NewVerdict("reason", review.findings[0].id, "Our own words")])
    file, other = tmp_path / "a.rbpack", ("--home", tmp_path / "other")
    held = rbtui("pack", "create", file, "--scans").stderr
    assert "  Reasons why findings are false: 1\n  Standing rules: 1\n" in held
    assert "Verdicts" not in held
    assert "1 standing rule, 1 reason," in rbtui(*other, "pack", "import", file).output
    assert "nothing new" in rbtui(*other, "pack", "import", file).output
