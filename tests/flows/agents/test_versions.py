"""The results under one address come from one version of the reviewer."""

import hashlib
import os
import shutil
import sys
import venv
from dataclasses import replace
from pathlib import Path

import pytest

from rbtui.agents.version import Version, differences
from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.core.records import RunKey, digest
from rbtui.flows.agents.registration import add_agent, command_spec, find_registered, preset_spec
from rbtui.flows.agents.run import run_agent
from rbtui.flows.agents.version import mixes_versions
from rbtui.store.agents import AgentStore
from tests.support.agents import add_prs, need_sandbox

SITE = f"env/lib/python3.{sys.version_info.minor}/site-packages"
FILES = {
    "own/review.sh": '#!/bin/sh\n. "$(dirname "$0")/shared.sh"\n',
    "own/shared.sh": "echo '[]'\n",
    "own/start": "#!/bin/sh\nexec {top}/own/review.sh\n",
    "own/agent.py": "import helper\nopen(here / 'prompt.txt')\nopen(f'{name}.tmpl')\n",
    "own/helper.py": "from steps import first\n",
    "own/steps/first.py": "open('glossary.csv')\n",
    "own/glossary.csv": "a,b",
    "own/prompt.txt": "Be brief.",
    "own/terse.tmpl": "Be terse.",
    "own/rules.yml": "rules: []",
    "own/notes.md": "What I tried.",
    "rules/python/a.yml": "rules: []",
    "env/bin/scan": "#!{top}/env/bin/python\nfrom scanner.cli import main\nmain()\n",
    f"{SITE}/scanner/cli.py": "def main(): ...\n",
    f"{SITE}/unrelated.py": "x = 1\n",
    f"{SITE}/__editable___flat_finder.py": "MAPPING = {'flat': '{top}/code'}\n",
    "code/__main__.py": "print('[]')\n",
    "node_modules/@acme/lint/cli.js": "#!/bin/sh\n",
    "node_modules/@acme/lint/lib/rules.js": "x = 1\n",
}


def is_mixed(workspace):
    return mixes_versions([d for _, d in AgentStore(workspace.store).result_details("bot")])


@pytest.fixture
def top(tmp_path, monkeypatch):
    top = tmp_path / "top"
    venv.create(top / "env", symlinks=True)
    for name, text in FILES.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text.replace("{top}", str(top)))
        (top / name).chmod(0o755)
    monkeypatch.chdir(top)
    return top


def edit(path):
    with Path(path).open("a") as file:
        file.write("\n# edited\n")


@pytest.mark.parametrize(
    ("command", "folders", "file"),
    [
        ("own/review.sh", [], "own/review.sh"),
        ("sh -c '{top}/own/review.sh | cat'", [], "own/review.sh"),
        ("bash -lc 'cd /tmp && sh {top}/own/review.sh'", [], "own/review.sh"),
        ("env A=1 nice own/review.sh", [], "own/review.sh"),
        ("own/start", [], "own/review.sh"),
        ("own/start", ["own"], "own/shared.sh"),
        ("sh -c 'cd {top}/own && ./review.sh'", ["own"], "own/review.sh"),
        ("sh -c 'xargs {top}/own/review.sh'", ["own/review.sh"], "own/review.sh"),
        ("sh -c '{top}/env/bin/python {top}/own/agent.py'", [], "own/agent.py"),
        ("env/bin/python own/agent.py", ["."], "own/helper.py"),
        ("env/bin/python own/agent.py", ["own"], "own/steps/first.py"),
        ("env/bin/python own/agent.py", ["own"], "own/glossary.csv"),
        ("env/bin/python own/agent.py", ["own"], "own/prompt.txt"),
        ("env/bin/python own/agent.py", ["own"], "own/terse.tmpl"),
        ("env/bin/python own/agent.py --rules=own/rules.yml", ["own"], "own/rules.yml"),
        ("PYTHONPATH={top}/own env/bin/python -m agent", ["own"], "own/helper.py"),
        ("RULES={top}/rules own/review.sh", ["rules"], "rules/python/a.yml"),
        ("own/review.sh", ["rules"], "rules/python/new.yml"),
        ("env/bin/scan", [], f"{SITE}/scanner/cli.py"),
        ("sh -c '{top}/env/bin/python -m scanner.cli'", [], f"{SITE}/scanner/cli.py"),
        ("node_modules/@acme/lint/cli.js", [], "node_modules/@acme/lint/lib/rules.js"),
        ("env/bin/python -m flat", [], "code/__main__.py"),
    ],
)
def test_what_makes_another_version(top, command, folders, file):
    spec = command_spec("bot", command.replace("{top}", str(top)), folders=folders)
    version = Version(spec)
    for path in filter(Path.is_file, [*top.glob("own/**/*"), *top.glob("rules/**/*")]):
        Path(shutil.copy(path, top / "copy")).replace(path)  # as an editor saves
    for leftover in ("own/steps/__pycache__/first.pyc", "rules/.git/index", "own/run.log"):
        (top / leftover).parent.mkdir(exist_ok=True)
        edit(leftover)
    edit(f"{SITE}/unrelated.py")
    assert version.edited() == []

    edit(file)

    assert len(version.edited()) == 1
    assert Version(spec).digest != version.digest


def test_what_lies_beside_a_script_counts_only_if_it_is_mentioned_and_can_be_read(top):
    granted = Version(command_spec("bot", "env/bin/python own/agent.py", folders=["."]))
    hidden = command_spec("bot", "env/bin/python own/agent.py")
    confined, unconfined = Version(hidden), Version(hidden, unconfined=True)
    edit("own/notes.md")
    edit("report.html")
    assert granted.edited() == []

    edit("own/helper.py")

    assert granted.edited() == unconfined.edited() == ["helper.py"]
    assert confined.edited() == []


def test_a_preset_is_its_package_wherever_that_is_installed(top, monkeypatch):
    def parts(prefix):
        (prefix / "bin/bandit").write_text(f"#!{prefix}/bin/python\nfrom scanner.cli import main\n")
        (prefix / "bin/bandit").chmod(0o755)
        monkeypatch.setenv("PATH", str(prefix / "bin"))
        return Version(preset_spec("bot", "bandit")).parts

    copy = shutil.copytree(top / "env", top / "other", symlinks=True)
    before = parts(copy)
    assert differences(before, parts(top / "env")) == []
    edit(f"{SITE}/scanner/cli.py")
    assert differences(before, parts(top / "env")) == ["scanner"]


class Bot:
    """A registered reviewer under `sh -c`, which reports whatever it was last told to."""

    def __init__(self, workspace, folder):
        self.workspace, self.script = workspace, folder / "review.sh"
        self.prs = add_prs(workspace, folder, 2)
        self.says("first")
        self.add()

    def says(self, message, also=""):
        self.script.write_text(f"#!/bin/sh\n{also}\necho 'app.py:2: {message}'\n")
        self.script.chmod(0o755)

    def add(self, **options):
        spec = command_spec("bot", f"sh -c '{self.script} | cat'")
        return " ".join(add_agent(self.workspace, spec, **options))

    def run(self, **options):
        return finish(run_agent(self.workspace, "bot", **{"rounds": 1, **options}))

    @property
    def stored(self):
        reviews = self.workspace.store.reviews
        return [r.findings[0].message for run in reviews.runs() for r in reviews.of_run(run)]


@pytest.fixture
def bot(workspace, tmp_path):
    need_sandbox()
    return Bot(workspace, tmp_path)


def test_an_edit_is_refused_until_it_is_undone_or_the_results_go(bot):
    bot.run()
    bot.says("second")
    for rounds in (1, 2):
        with pytest.raises(RbtuiError, match=r"2 reviews \(review.sh\).*bot@2.*--fresh"):
            bot.run(rounds=rounds)
    assert bot.stored == ["first"] * 2

    bot.says("first")
    assert bot.run().kept == 2
    bot.says("second")
    bot.run(fresh=True)
    assert bot.stored == ["second"] * 2


def test_versions_do_not_mix_across_prs(bot, rbtui):
    one, other = (pr.key for pr in bot.prs)
    bot.run(pr_keys=[one])
    bot.says("second")
    for flags in ([], ["--fresh"]):
        assert "--replace" in rbtui("run", "bot", "--pr", other, *flags, code=1).output
    assert bot.stored == ["first"]

    rbtui("run", "bot", "--pr", other, "--replace", "--rounds", 1)
    assert bot.stored == ["second"]


def test_another_endpoint_is_another_version(bot):
    bot.run()
    with pytest.raises(RbtuiError, match="its endpoint"):
        bot.run(endpoint="http://127.0.0.1:9/v1")


def test_an_edit_during_a_run_stops_it(bot):
    flow = run_agent(bot.workspace, "bot", rounds=2)
    while not bot.stored:
        next(flow)
    bot.says("second")
    with pytest.raises(RbtuiError, match=r"changed while it ran \(review.sh\)"):
        finish(flow)
    assert bot.stored == ["first"]


def test_a_file_that_an_unconfined_reviewer_writes_is_no_edit(bot, tmp_path):
    bot.says("first", also=f"echo called >> {tmp_path}/calls.txt")
    bot.run(sandboxed=False)
    assert bot.run(sandboxed=False, rounds=2).ok == 2
    assert bot.run(rounds=2).kept == 4


def test_adding_it_again_hides_no_edit(bot):
    bot.run()
    assert "Discarded" not in bot.add(replace=True)
    bot.says("second")
    assert "has changed" in bot.add()
    with pytest.raises(RbtuiError, match="has changed"):
        bot.run()
    assert "Discarded" in bot.add(replace=True)
    assert bot.stored == []


def test_a_moved_script_is_the_same_reviewer_and_another_script_is_not(bot, tmp_path):
    bot.run()
    (tmp_path / "tools").mkdir()
    bot.script = bot.script.rename(tmp_path / "tools" / "bot.sh")
    bot.add()
    assert (bot.run(rounds=2).kept, is_mixed(bot.workspace)) == (2, False)

    bot.script = tmp_path / "other.sh"
    bot.says("second")
    with pytest.raises(RbtuiError, match="another definition"):
        bot.add()


def test_reviews_from_two_workspaces_can_be_seen_to_differ(bot):
    bot.run()
    reviews = bot.workspace.store.reviews
    earlier = reviews.of_run(RunKey("bot"))[0]
    bot.says("second")
    bot.run(fresh=True)
    assert not is_mixed(bot.workspace)
    reviews.save(earlier)
    assert is_mixed(bot.workspace)


def test_reviews_with_the_older_hash_are_kept_and_then_watched(bot):
    bot.run()
    shell = Path(find_registered(bot.workspace, "bot").spec.command[0])
    reviews = bot.workspace.store.reviews

    def store_as_before(program):
        older = digest([hashlib.sha256(program).hexdigest()], "")[:16]
        for review in reviews.of_run(RunKey("bot")):
            details = {name: value for name, value in review.details.items() if name != "parts"}
            reviews.save(replace(review, details=details | {"version": older}))

    store_as_before(b"another program")
    with pytest.raises(RbtuiError, match="has changed"):
        bot.run()

    store_as_before(shell.read_bytes())
    os.utime(bot.script)
    assert bot.run().kept == 2
    bot.says("second")
    with pytest.raises(RbtuiError, match=r"review\.sh"):
        bot.run()
