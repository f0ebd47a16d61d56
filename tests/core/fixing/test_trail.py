import json

from rbtui.core.fixing.trail import trail_of
from rbtui.formats.detect import read_findings


def test_semgreps_trace_runs_from_source_to_sink_through_calls():
    def at(line):
        return {"path": "a.py", "start": {"line": line}, "end": {"line": line}}

    def call(line, end):
        return [
            "CliCall",
            [[at(line), "s3cr3t"], [{"location": at(end + 1)}], ["CliLoc", [at(end), "s3cr3t"]]],
        ]

    trace = {
        "taint_source": call(10, 1),
        "intermediate_vars": [{"location": at(11)}],
        "taint_sink": call(12, 20),
    }
    result = {"check_id": "x", **at(12), "extra": {"message": "Tainted", "dataflow_trace": trace}}
    [item] = read_findings(json.dumps({"results": [result], "errors": []}).encode(), "a.json").items
    trail = trail_of([item.finding, item.finding])
    assert [stop.place.start_line for stop in trail] == [1, 2, 10, 11, 12, 21, 20]
    assert (trail[0].place.note, trail[-1].place.note, trail[-1].name) == (
        "Source",
        "Sink",
        "Step 7 of 7",
    )
    assert "s3cr3t" not in str(item.finding.details)
