"""ReviewBench's agent contract: the three folders, the files in them and the variables."""

import json
from dataclasses import dataclass
from pathlib import Path, PurePath, PurePosixPath

from rbtui.agents.spec import AgentSpec
from rbtui.core.records import PullRequest

# The folder that holds the three mounts inside a sandbox or a container.
WORK = PurePosixPath("/", "work")
REPO, INPUTS, OUT = "repo", "pr", "out"
# Beside them, for an agent that does not get a /tmp and a home folder from its sandbox.
TEMPORARY, HOME = "tmp", "home"
FINDINGS_FILE = f"{OUT}/findings.json"


@dataclass(frozen=True, slots=True)
class Task:
    """One attempt at one pull request. `folder` is this machine's side of `WORK`."""

    pr: PullRequest
    attempt: int
    folder: Path
    targets: tuple[str, ...] = ()  # what a preset is to scan, in place of its last word

    @property
    def checkout(self) -> Path:
        return self.folder / REPO

    def write_inputs(self, patch: bytes) -> None:
        pr = self.pr
        for name in (INPUTS, OUT):
            (self.folder / name).mkdir(parents=True)
        (self.folder / INPUTS / "diff.patch").write_bytes(patch)
        described = {
            "repo": pr.repo,
            "pr_number": pr.number,
            "base": pr.base,
            "head": pr.head,
            "nwo": pr.nwo,
            "title": pr.title,
            "body": pr.body,
        }
        (self.folder / INPUTS / "pr.json").write_bytes(
            json.dumps(described, indent=2).encode() + b"\n"
        )

    def variables(self, spec: AgentSpec, work: PurePath) -> dict[str, str]:
        """`work` is the task's folder as the agent sees it."""
        return {
            "RB_NWO": self.pr.nwo,
            "RB_PR_NUMBER": str(self.pr.number),
            "RB_BASE": self.pr.base,
            "RB_HEAD": self.pr.head,
            "RB_AGENT": spec.name,
            "RB_REPO": str(work / REPO),
            "RB_DIFF": str(work / INPUTS / "diff.patch"),
            "RB_PR_JSON": str(work / INPUTS / "pr.json"),
            "RB_OUT": str(work / FINDINGS_FILE),
            "RB_ATTEMPT": str(self.attempt),
            **({"RB_MODEL_BASE_URL": spec.endpoint} if spec.endpoint else {}),
            **spec.config_variables,
            # In a container the checkout may belong to another user, and git would refuse it.
            "GIT_CONFIG_COUNT": "1",
            "GIT_CONFIG_KEY_0": "safe.directory",
            "GIT_CONFIG_VALUE_0": str(work / REPO),
        }
