import json

import pytest

from tests.support.git import Repo
from tests.support.records import add_pr


def test_gathering_reads_a_file_in_the_named_encoding(workspace, rbtui, tmp_path):
    key, audit = add_pr(workspace).key, tmp_path / "audit.csv"
    audit.write_bytes("file,line,message\napp.py,1,Утечка\n".encode("koi8-r"))
    done = rbtui("golden", "gather", "--from", audit, "--pr", key, "--encoding", "koi8-r", "--json")
    assert [proposal["message"] for proposal in json.loads(done.stdout)] == ["Утечка"]


@pytest.mark.parametrize("option", ["--prs", "--bugs", "--comments"])
def test_mining_reads_each_file_in_the_named_encoding(rbtui, tmp_path, option):
    repo, file = Repo(tmp_path / "repo"), tmp_path / "saved.json"
    repo.commit({"app.py": "x = 1\n"})
    file.write_bytes('[{"title": "café"}]'.encode("cp1252"))
    said = rbtui("golden", "mine", repo.path, option, file, "--encoding", "utf-8", code=1).stderr
    assert "saved.json, line 1: not valid UTF-8" in said
