"""A small workspace with something in every table, and packs that were tampered with."""

import hashlib
import json
import shlex
import zipfile
from dataclasses import asdict

from click.testing import CliRunner

from rbtui.agents.spec import AgentSpec
from rbtui.cli.main import cli
from rbtui.core.analysis.minutes import Minutes
from rbtui.core.judgments import Assessment
from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.analysis.versions.publish import publish
from rbtui.flows.branch.scan import open_branch
from rbtui.flows.judges.choice import chosen_judge
from rbtui.flows.prs.code import open_code
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, leaderboard, save_minutes, saved_minutes
from rbtui.flows.triage.verdicts import VerdictRecorder, record
from rbtui.formats.packs.archive import MANIFEST, seal
from rbtui.store.agents import AgentStore, Attempt
from rbtui.store.connection import now
from rbtui.store.judges.hosted import HostedCoverage
from rbtui.store.mining import Mined
from rbtui.store.publications import Publications
from tests.support.git import Repo
from tests.support.records import RECORDED, add_golden, add_links, add_review, finding, golden

SCORES = [
    f"{family}_{metric}"
    for family in ("grounded", "augmented")
    for metric in ("precision", "recall", "f")
]
_UNREAD_ROWS = ("INSERT INTO configurations VALUES ('bot@v1', 'Find faults.', 'The first prompt')",)
_UNREAD = (
    "SELECT * FROM configurations",
    "SELECT * FROM standing_rules",
    "SELECT * FROM claims",
    "SELECT id, details FROM findings ORDER BY id",
)


def fill_every_table(workspace, folder):
    """Two PRs with code in the set `main`; the second is also in `small`. Gives both."""
    store, repo = workspace.store, Repo(folder / "source")
    base = repo.commit({"app.py": "import os\nlimit = 0\n"})
    prs = []
    for number in (1, 2):
        repo.branch(f"pr{number}", base)
        head = repo.commit({"app.py": f"import os\nlimit = {number}\n", "naïve.txt": "é\n"})
        later = repo.commit({"app.py": f"limit = max({number}, 0)\n"})
        repo.as_pr(workspace, base, later)
        prs.append(repo.as_pr(workspace, base, head, number=number, title="Raise the limit ✓"))
        store.prs.save(prs[-1])
        store.sets.add("main", [prs[-1].key])
        Mined(store.connection).record("main", prs[-1].key, later, later)
        _review(workspace, prs[-1])
    store.sets.add("small", [prs[1].key])
    spec = AgentSpec("bot@v1", command=("review-bot", "--json"), secrets=("BOT_TOKEN",))
    AgentStore(store).save(spec.address, spec.to_json(), confirmed=True)
    store.settings.set("default_set", "main")
    save_minutes(workspace, Minutes(12, 3))
    publish(CaseCache(workspace), "bot@v1", "main")
    for sql in _UNREAD_ROWS:
        store.connection.write(sql, {"key": prs[0].key, "now": now()})
    return prs


def add_scan(workspace, folder):
    """Opens a finding over a checkout with an untracked file. Gives the scan's PR."""
    repo = Repo(folder / "checkout")
    repo.commit({"app.py": "limit = 0\n"})
    (repo.path / ".env").write_text("NAME=untracked-content\n")
    review = folder / "review.json"
    review.write_text(json.dumps([{"file": ".env", "line": 1, "message": "Not ignored"}]))
    pr = finish(open_branch(workspace, repo.path, [review])).pr
    rule = ["r", pr.nwo, "bandit", "B101", "tests/*", "false", "", "first", now(), None]
    workspace.store.connection.write(f"INSERT INTO standing_rules VALUES (?{', ?' * 9})", rule)
    return pr


def _review(workspace, pr):
    store = workspace.store
    add_golden(workspace, pr, golden("Withdrawn"))
    goldens = add_golden(
        workspace, pr, golden("The limit is unchecked", line=2), golden("os is unused", False)
    )
    evidence = {"type": "later_fix", "sources": [{"type": "later_fix", "commit": pr.head}]}
    store.golden.add(pr.key, [golden("Fixed later", source=evidence)], "proposed", "miner", "Mined")
    for round_ in (1, 2, 3):
        found = add_review(
            workspace, pr, "bot@v1",
            finding("Nothing checks the limit", 2, severity="high", cwe="CWE-20",
                    details={"cwes": ["CWE-20"]}),
            finding("Line\nbreak, \x1b[31mescape and 日本語", rule="style"),
            finding("No file", None, None),
            round=round_, duration_ms=1500.5, usage={"total_tokens": 900},
            outside=(finding("os is unused", 1, rule="F401"),),
        )  # fmt: skip
        add_links(workspace, found, goldens, {(0, 0)} if round_ < 3 else set())
        labels = [(f.id, Assessment(Label(f is found[0], "low", "other"), 0.5)) for f in found]
        store.judges.save_assessments(RECORDED, labels)
    add_review(workspace, pr, "broken", status="crashed", details={"error": "Exit 2"})
    AgentStore(store).add_attempt(
        Attempt("bot@v1", 1, pr.key, 1, "ok", 0, 1500.5, log="a private log", output=b"\xff{}")
    )
    coverage = {(pr.key, "bot@v1", goldens[0].id): True}
    HostedCoverage(store.connection).save("hosted", coverage)
    changes = [
        NewVerdict("valid", found[1].id, True, reason="Seen"),
        NewVerdict("note", found[1].id, "Hm"),
    ]
    record(workspace, pr.key, changes, author="first")
    recorder = VerdictRecorder(workspace)
    recorder.decide(pr.key, [NewVerdict("link", found[0].id, True, goldens[1].id)], "")
    recorder.undo()


def facts(workspace):
    """All that a workspace says, as JSON values, without what a pack leaves behind."""
    store, agents = workspace.store, AgentStore(workspace.store)
    cache, judge = CaseCache(workspace), store.judges.current(chosen_judge(workspace))
    boards = {name: leaderboard(cache, View(name)) for name in store.sets.names()}
    said = {
        "judge": asdict(judge),
        "default_set": workspace.find_set(),
        "minutes": asdict(saved_minutes(workspace)),
        "sets": {name: store.sets.members(name) for name in boards},
        "scores": {
            name: {row.agent: [board.row_json(row)[key] for key in SCORES] for row in board.rows}
            for name, board in boards.items()
        },
        "prs": [
            {
                **asdict(pr),
                "patch": (code := open_code(workspace, pr)) and code.patch().decode(),
                "last_commit": (last := Mined(store.connection).last_commit(pr.key)),
                "last_commit_held": bool(code and last and code.mirror.has_commit(last)),
                "golden": list(map(asdict, store.golden.stored(pr.key))),
                "reviews": list(map(asdict, store.reviews.of_pr(pr.key))),
                "outside": list(map(asdict, store.reviews.outside(RunKey("bot@v1"), pr.key))),
                "comparisons": store.judges.comparisons(judge, pr.key),
                "labels": {
                    k: v._asdict() | {"label": asdict(v.label)}
                    for k, v in store.judges.assessments(judge, pr.key).items()
                },
            }
            for pr in store.prs.all()
        ],
        "golden_log": store.golden.events(),
        "decisions": list(map(asdict, store.decisions.all())),
        "agents": {address: spec for address, (spec, _) in agents.all().items()},
        "attempts": [asdict(a) | {"output": a.output.hex()} for a in agents.attempts(logs=True)],
        "hosted": sorted(HostedCoverage(store.connection).of_judge("hosted").items()),
        "publications": [each[:-1] for each in Publications(store.connection).all()],
        "published blind": [each.blind for each in Publications(store.connection).all()],
        "other rows": list(map(store.connection.rows, _UNREAD)),
        "history": store.connection.rows(
            "SELECT taken_at, set_name, agent, grounded_f FROM score_history"
        ),
    }
    return json.loads(json.dumps(said, default=sorted))


def printed(command):
    """What a command prints, as JSON values if it was asked for those."""
    words = shlex.split(command)
    result = CliRunner().invoke(cli, words, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    if "pairs" in words:
        return list(map(json.loads, result.stdout.splitlines()))
    return json.loads(result.stdout) if words[-1] in ("--json", "json") else result.stdout


def rows_of(command):
    """By agent, since an order by estimate may change."""
    return sorted(printed(command), key=lambda row: row.get("agent", ""))


def members(pack):
    with zipfile.ZipFile(pack) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def forge(path, files, *, resum=True, compression=zipfile.ZIP_DEFLATED, **manifest):
    """Write members as a pack with a true seal and, with `resum`, true checksums."""
    files = dict(files)
    stated = json.loads(files.pop(MANIFEST)) | manifest
    if resum:
        sums = {getattr(n, "filename", n): hashlib.sha256(d).hexdigest() for n, d in files.items()}
        stated["files"] = sums
    with zipfile.ZipFile(path, "w", compression) as archive:
        archive.comment = b"rbtui pack, sha256 " + b"0" * 64
        for name, data in {**files, MANIFEST: json.dumps(stated)}.items():
            archive.writestr(name, data)
    return reseal(path)


def reseal(path):
    with path.open("r+b") as stream:
        finish(seal(stream))
    return path


def with_value(files, kind, column, value, row=1):
    """The members, with one value of one record changed."""
    name = f"records/{kind}.jsonl"
    lines = list(map(json.loads, files[name].splitlines()))
    lines[row][lines[0].index(column)] = value
    return files | {name: "".join(json.dumps(line) + "\n" for line in lines).encode()}
