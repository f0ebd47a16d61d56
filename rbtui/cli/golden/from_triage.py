"""`rbtui golden from-triage`."""

import click

from rbtui.cli.common import follow, json_option, open_workspace, print_json, say, show


@click.command("from-triage")
@click.option(
    "--set", "set_name", metavar="NAME", default="triage", show_default=True, help="The set's name."
)
@click.option("--no-bulk", is_flag=True, help="Take only the verdicts that were given one by one.")
@json_option
def from_triage(set_name: str, no_bulk: bool, as_json: bool) -> None:
    """Turn your verdicts on branch scans into a set with golden findings.

    Each scanned change becomes one PR. Run it again to bring in later verdicts.
    """
    from rbtui.flows.golden.from_triage import set_from_triage

    result = follow(set_from_triage(open_workspace(), set_name, bulk=not no_bulk))
    (say if as_json else show)("\n".join(result.lines()))
    if not as_json:
        say(f"Next: `rbtui run AGENT --set {set_name}`.")
        return
    print_json(
        [
            {
                "pr_key": one.pr.key,
                "title": one.pr.title,
                "scan_count": one.scan_count,
                "true_count": sum(finding.label.valid is True for finding in one.golden),
                "false_count": sum(finding.label.valid is False for finding in one.golden),
                "changed": one.changed,
            }
            for one in result.prs
        ]
    )
