"""The sample pull requests, as commits in a workspace's mirrors."""

from rbtui.core.bundled import bundled
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest, make_pr_key
from rbtui.flows.prs.code import PrCode, measured, mirror_of
from rbtui.flows.workspace import Workspace
from rbtui.formats.benchmarks.sample_corpus import SamplePr, read_samples
from rbtui.repos.sample_builder import build_commits

DISCLAIMER = (
    "The samples are model-written and model-labelled, and their times and costs are invented. "
    "Scores are computed live, but say nothing of real reviewers or of the judge's quality."
)


def build_samples(workspace: Workspace) -> Flow[list[tuple[PullRequest, SamplePr]]]:
    """Put the samples' commits in the workspace's mirrors. Nothing enters its database."""
    samples = read_samples(bundled("sample_prs"))
    built = []
    for done, sample in enumerate(samples):
        yield Progress("Building the sample repositories", done, len(samples))
        built.append((_build(workspace, sample), sample))
    return built


def _build(workspace: Workspace, sample: SamplePr) -> PullRequest:
    mirror = mirror_of(workspace, sample.nwo)
    base, head = build_commits(mirror, sample.base, sample.head, sample.title)
    pr = PullRequest(
        key=make_pr_key(sample.nwo, sample.number, head),
        repo=f"https://git.example/{sample.nwo}",
        nwo=sample.nwo,
        number=sample.number,
        base=base,
        head=head,
        title=sample.title,
        body=sample.body,
        language=sample.language,
    )
    return measured(pr, PrCode(mirror, pr, base))
