"""Small histories with merged PRs, and what mining makes of them."""

import json

from rbtui.core.progress import finish
from rbtui.flows.golden.edit import rows_of
from rbtui.flows.mining.choice import Plan
from rbtui.flows.mining.history import mine
from rbtui.flows.mining.trace import TracePlan, trace
from tests.support.git import Repo

CART = '''\
import math


def total(items):
    """The price of all items."""
    result = 0
    for index in range(1, len(items)):
        result += items[index].price  # in cents
    return result


def average(items):
    count = len(items)
    return total(items) / count


def load_coupon(folder, name):
    path = folder + "/" + name
    with open(path) as stream:
        return stream.read()
'''
SKIPS_FIRST = ("range(1, len(items))", "range(len(items))")  # at line 7
NO_GUARD = (
    "    return total(items) /",
    "    if count == 0:\n        return 0\n    return total(items) /",
)


class Team(Repo):
    def __init__(self, path):
        super().__init__(path)
        self.commit({"README.md": "A shop.\n"}, "Start")

    def edited(self, path, old, new):
        text = (self.path / path).read_text()
        assert old in text
        return {path: text.replace(old, new)}

    def squash(self, number, title, files):
        return self.commit(files, f"{title} (#{number})")

    def open(self, number, *commits):
        """A branch with a commit for each (message, files). Gives their SHAs."""
        self.branch(f"topic-{number}")
        shas = [self.commit(files, message) for message, files in commits]
        self.switch("main")
        return shas

    def land(self, number, title):
        message = f"Merge pull request #{number} from acme/topic-{number}\n\n{title}"
        return self.merge(f"topic-{number}", message)


def shop(path):
    """PR 1 adds two defects, PR 2 is clean, and PRs 3 and 4 fix the defects."""
    team = Team(path)
    team.open(1, ("Add the cart", {"cart.py": CART}))
    team.land(1, "Add a cart")
    team.squash(2, "Add taxes", {"tax.py": "def tax(amount):\n    return amount * 0.2\n"})
    team.squash(3, "Fix total skipping the first item", team.edited("cart.py", *SKIPS_FIRST))
    team.squash(4, "Fix division by zero for an empty cart", team.edited("cart.py", *NO_GUARD))
    return team


def mined(workspace, team, **plan):
    return finish(mine(workspace, Plan(str(team.path), **plan)))


def traced(workspace, team, *lines, source=None, **plan):
    """Each line is a row of id, title, severity, CWE, fix, culprit and description."""
    file = team.path.parent / "fixes.csv"
    file.write_text("\n".join(["id,title,severity,cwe,fix,introduced by,description", *lines]))
    fixes = [file] if lines else []
    return finish(trace(workspace, TracePlan(str(source or team.path), fixes, **plan)))


def rows(workspace, *memberships):
    return rows_of(workspace, workspace.store.prs.keys(), *memberships)


def places(workspace, membership="proposed"):
    return sorted((row.pr.number, row.finding.place) for row in rows(workspace, membership))


def comment(number, commit, line, body, login="reviewer", path="cart.py", **more):
    """As GitHub's REST API gives it."""
    return {
        "id": sum(map(ord, body)),
        "body": body,
        "path": path,
        "original_commit_id": commit,
        "original_line": line,
        "user": {"login": login},
        "html_url": f"https://github.example/acme/shop/pull/{number}#discussion_r1",
        **more,
    }


def saved(path, value):
    path.write_text(json.dumps(value))
    return path
