"""Images, on the real podman. The image is made here from BusyBox, so nothing is pulled."""

import json
import shutil
import subprocess
import tarfile
import uuid

import pytest

from rbtui.agents.spec import AgentSpec
from rbtui.core.errors import RbtuiError
from rbtui.flows.agents.registration import (
    add_agent,
    attempts_of,
    command_spec,
    confirm_agent,
    read_manifest,
)
from rbtui.flows.agents.run import run_agent
from tests.support.agents import add_prs, loopback_server, run_once, running, wait_until
from tests.support.needs import need

ENTRYPOINT = r"""#!/bin/sh
set -e
touch /work/repo/scribble
! touch /work/pr/scribble 2>/dev/null
test -z "$GHCR_PULL_TOKEN"
echo "key: $API_KEY"
model=$(wget -qO- "$RB_MODEL_BASE_URL")
other=$(wget -qO- "$RB_CONFIG_OTHER_URL" || echo blocked)
cat > "$RB_OUT" <<END
{"pr": {"pr_number": $RB_PR_NUMBER, "head": "$RB_HEAD"}, "findings": [{"file": "app.py",
 "start_line": 2, "end_line": 2,
 "message": "$(tail -n 1 /work/repo/app.py), $(tail -n 1 $RB_DIFF), $model, $other, ${#API_KEY}"}]}
END
"""


def podman(*words):
    return subprocess.run(["podman", *map(str, words)], capture_output=True, text=True, check=False)


@pytest.fixture
def image(workspace, tmp_path, monkeypatch):
    need(shutil.which("podman") and shutil.which("busybox"), "podman and a static busybox")
    # Modest limits, and the runtime that copes with most hosts: CI often runs in a container.
    settings = '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]\n'
    settings += '[engine]\nruntime = "runc"\n' if shutil.which("runc") else ""
    (tmp_path / "containers.conf").write_text(settings)
    monkeypatch.setenv("CONTAINERS_CONF", str(tmp_path / "containers.conf"))
    programs = tmp_path / "image" / "bin"
    programs.mkdir(parents=True)
    shutil.copy(shutil.which("busybox"), programs / "busybox")
    for name in ("sh", "cat", "tail", "touch", "wget", "sleep", "rm", "ls", "true"):
        (programs / name).symlink_to("busybox")
    (programs / "review").write_text(ENTRYPOINT)
    (programs / "review").chmod(0o755)
    with tarfile.open(tmp_path / "image.tar", "w") as archive:
        archive.add(programs, "bin")
    name = f"localhost/rbtui-test:{uuid.uuid4().hex}"
    changes = ['--change=CMD ["/bin/review"]', "--change=USER 1234"]
    podman("import", *changes, tmp_path / "image.tar", name)
    try:
        tried = podman("run", "--rm", "--pull=never", "--network=none", name, "/bin/true")
        need(tried.returncode == 0, f"a podman that can start a container ({tried.stderr})")
        add_prs(workspace, tmp_path)
        yield name
    finally:
        podman("rmi", "--force", name)


def test_a_manifests_image_runs_with_the_contracts_mounts(workspace, tmp_path, image, monkeypatch):
    monkeypatch.setenv("API_KEY", "sk-0123456789")
    monkeypatch.setenv("GHCR_PULL_TOKEN", "only-for-pulling")
    with loopback_server("model") as model, loopback_server("other") as other:
        manifest = {
            "name": "bot",
            "image": image,
            "model_api_url": f"{model.url}/v1",
            "configuration": [{"key": "other-url", "value": other.url}],
            "secrets": {"env": ["API_KEY", "GHCR_PULL_TOKEN"]},
        }
        (tmp_path / "bot.json").write_text(json.dumps(manifest))
        spec, _ = read_manifest(workspace, tmp_path / "bot.json")
        add_agent(workspace, spec, confirmed=False)
        confirm_agent(workspace, "bot")
        review = run_once(workspace)

    log = attempts_of(workspace, "bot", logs=True)[0].log
    assert [f.message for f in review.findings] == ["value = 1, +value = 1, model, blocked, 13"], (
        log
    )
    assert (review.details["sandbox"], review.details["blind"]) == ("podman", True)
    assert "key: [secret]" in log
    assert (model.asked, other.asked) == (["/v1"], [])
    assert podman("ps", "--all", "--quiet", f"--filter=ancestor={image}").stdout == ""


def test_a_granted_folder_does_not_show_the_workspace(workspace, tmp_path, image):
    tmp_path.chmod(0o755)
    command = f"sh -c 'ls {tmp_path} {workspace.home} && echo []'"
    add_agent(workspace, command_spec("bot", command, image=image, folders=[tmp_path]))
    assert run_once(workspace).status != "crashed"
    log = attempts_of(workspace, "bot", logs=True)[0].log
    assert "image.tar" in log and "rbtui.db" not in log


def test_cancelling_removes_the_container(workspace, image):
    seconds = str(uuid.uuid4().int)[:7]
    add_agent(workspace, AgentSpec("bot", ("/bin/sleep", seconds), image))
    flow = run_agent(workspace, "bot")
    wait_until(lambda: next(flow) and f"/bin/sleep {seconds}" in running(seconds))

    flow.close()

    assert running(f"/bin/sleep {seconds}") == []
    assert podman("ps", "--all", "--quiet", f"--filter=ancestor={image}").stdout == ""


def test_an_image_is_never_pulled(workspace, image):
    add_agent(workspace, AgentSpec("bot", image="localhost/absent:1", engine="podman"))
    with pytest.raises(RbtuiError, match="never pulls"):
        run_once(workspace)
