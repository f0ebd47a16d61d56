"""What an agent can and cannot reach, in the real bubblewrap and under the real Landlock."""

import os
import socket
import sys
import textwrap
import uuid
import venv
from pathlib import Path

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.progress import finish
from rbtui.flows.agents.registration import add_agent, attempts_of, command_spec
from rbtui.flows.doctor import examine
from tests.support.agents import (
    add_prs,
    loopback_server,
    python_command,
    register,
    run_once,
    said,
    use_confinement,
    write_agent,
)
from tests.support.git import Repo

READS = """
def reads(path):
    try:
        os.close(os.open(path, os.O_RDONLY))
    except OSError:
        return False
    return True
"""
LOOK = READS + "report([path for path in sys.argv[1:] if reads(path)])"
FETCH = """
import urllib.request
def fetch(url):
    try:
        return urllib.request.urlopen(url, timeout=60).read().decode()
    except OSError:
        return "blocked"
report([fetch(url) for url in [*filter(None, [env.get("RB_MODEL_BASE_URL")]), *sys.argv[1:]]])
"""


@pytest.fixture(params=["bubblewrap", "landlock"])
def confinement(request, tmp_path, monkeypatch):
    return use_confinement(request.param, tmp_path, monkeypatch)


@pytest.fixture(autouse=True)
def pr(workspace, tmp_path, monkeypatch, confinement):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return add_prs(workspace, tmp_path)[0]


@pytest.fixture
def home(tmp_path, monkeypatch):
    folder = tmp_path / "user home"
    folder.mkdir()
    (folder / "diary.txt").write_text("private")
    monkeypatch.setenv("HOME", str(folder))
    return folder


def executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)
    return path


def test_only_the_program_is_visible(workspace, home):
    script = write_agent(home / "tools", LOOK)
    (home / "tools" / "notes.txt").touch()
    paths = [script, home / "tools" / "notes.txt", home / "diary.txt", workspace.home, __file__]
    notices = add_agent(workspace, command_spec("bot", python_command(script, *paths)))

    assert said(run_once(workspace)) == [str(script)]
    assert any("will not see" in notice and "diary.txt" in notice for notice in notices)


def test_a_granted_folder_is_read_only_and_never_shows_the_workspace(workspace, tmp_path, home):
    (tmp_path / "shortcut").symlink_to(tmp_path)
    body = (
        textwrap.indent(READS, "    ")
        + """
    def writable(path):
        try:
            open(path, "a").close()
        except OSError:
            return False
        return True
    report({
        "seen": [path for path in sys.argv[1:] if reads(path)],
        "writable": [writable(path) for path in (sys.argv[1], env["RB_DIFF"], "app.py")],
    })
    """
    )
    paths = [home / "diary.txt", workspace.home / "rbtui.db", tmp_path / "shortcut/home/rbtui.db"]
    register(workspace, tmp_path, body, arguments=paths, folders=[tmp_path / "shortcut"])
    assert said(run_once(workspace)) == {"seen": [str(paths[0])], "writable": [False, False, True]}
    with pytest.raises(RbtuiError, match="part of the workspace"):
        register(workspace, tmp_path, LOOK, folders=[workspace.repos_dir])


def test_the_samples_stay_hidden_among_packages_that_it_imports(workspace, home, monkeypatch):
    """As they lie when the agent runs from the environment that holds rbtui."""
    command, project = in_a_venv(home)
    (packages,) = project.glob("lib/python*/site-packages")
    answers = executable(packages / "rbtui/_bundled/sample_prs/findings.toml", "golden")
    for module in ("flows.agents.command_reviewer", "agents.sandbox.landlock.plan"):
        monkeypatch.setattr(f"rbtui.{module}.bundled", lambda _: answers.parent)
    monkeypatch.chdir(home)
    add_agent(workspace, command_spec("bot", f"{command} '{answers}' app.py"))
    assert said(run_once(workspace)) == ["app.py"]


def in_a_venv(home):
    venv.create(home / "project", symlinks=True)
    (packages,) = (home / "project").glob("lib/python*/site-packages")
    (packages / "only_in_venv.py").touch()
    write_agent(home / "project", "import only_in_venv\n" + LOOK)
    return "project/bin/python project/agent.py", home / "project"


def as_an_editable_install(home):
    venv.create(home / "env", symlinks=True)
    (packages,) = (home / "env").glob("lib/python*/site-packages")
    (packages / "reviewer.pth").write_text(str(home / "project"))
    write_agent(
        home / "project" / "reviewer", f"def main(): exec({LOOK!r}, globals())", "__init__.py"
    )
    # What pip writes when the interpreter's path holds a space.
    start = f"#!/bin/sh\n'''exec' \"{home}/env/bin/python\" \"$0\" \"$@\"\n' '''\n"
    executable(home / "env/bin/reviewer", start + "from reviewer import main\nmain()\n")
    return "env/bin/reviewer", home / "project"


def by_relative_path_and_link(home):
    write_agent(home / "real", LOOK, first_line=f"#!{sys.executable}\n")
    (home / "review").symlink_to("real/agent.py")
    return "./review", home / "real"


def through_a_version_managers_shim(home):
    root = home / ".pyenv"
    executable(root / "bin" / "pyenv", f"#!/bin/sh\necho '{Path(sys.executable).resolve()}'\n")
    executable(root / "shims" / "python3", f"#!/bin/sh\nexec '{root}/bin/pyenv' exec python3\n")
    body = f"assert sys.base_prefix == {sys.base_prefix!r}\n{LOOK}"
    write_agent(home / "bin", body, "review", "#!/usr/bin/env python3\n")
    return "review", home / "bin"


def through_a_shell_script(home):
    write_agent(home / "real", LOOK)
    wrapper = f'#!/bin/sh\nset -e\nX=1 exec {sys.executable} "$HOME/real/agent.py" "$@"\n'
    executable(home / "start.sh", wrapper)
    return "sh start.sh", home / "real"


@pytest.mark.parametrize(
    "install",
    [
        in_a_venv,
        as_an_editable_install,
        by_relative_path_and_link,
        through_a_version_managers_shim,
        through_a_shell_script,
    ],
)
def test_a_program_in_the_home_folder_needs_no_flag(workspace, home, monkeypatch, install):
    command, its_folder = install(home)
    (its_folder / "beside.txt").touch()
    monkeypatch.setenv("PATH", f"{home}/bin:{home}/.pyenv/shims:{os.environ['PATH']}")
    monkeypatch.chdir(home)
    add_agent(workspace, command_spec("bot", f"{command} '{its_folder}/beside.txt' app.py"))
    monkeypatch.chdir("/")

    assert said(run_once(workspace)) == ["app.py"]


@pytest.mark.parametrize(
    ("grant", "reached", "blind"),
    [
        ("nothing", ["blocked"], True),
        ("endpoint", ["model", "blocked"], True),
        ("endpoint by name", ["model", "blocked"], True),
        ("network", ["other"], False),
    ],
)
def test_the_network(workspace, tmp_path, confinement, grant, reached, blind):
    with loopback_server("model") as model, loopback_server("other") as other:
        fields = {
            "endpoint": {"endpoint": f"{model.url}/v1"},
            "endpoint by name": {"endpoint": f"http://localhost:{model.server_port}/v1"},
            "network": {"network": True},
        }.get(grant, {})
        register(workspace, tmp_path, FETCH, arguments=[other.url], **fields)
        review = run_once(workspace)
    assert said(review) == reached
    assert model.asked == ["/v1"] * ("model" in reached)
    assert other.asked == ["/"] * ("other" in reached)
    assert review.details["blind"] is blind
    assert review.details["sandbox"] == confinement


def test_an_http_endpoint_keeps_its_name_only_in_bubblewrap(
    workspace, tmp_path, monkeypatch, confinement
):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest: resolve("127.0.0.1", *rest))
    with loopback_server("model") as model:
        register(workspace, tmp_path, FETCH, endpoint=f"http://model.test:{model.server_port}")
        assert said(run_once(workspace)) == ["model"]
    name = "model.test" if confinement == "bubblewrap" else "127.0.0.1"
    assert model.headers["Host"] == f"{name}:{model.server_port}"
    assert "Authorization" not in model.headers


def test_the_proxy_opens_only_declared_hosts(workspace, tmp_path):
    body = """
    import http.client
    def through_proxy(port):
        connection = http.client.HTTPConnection(env["HTTPS_PROXY"].removeprefix("http://"))
        connection.set_tunnel("127.0.0.1", int(port))
        try:
            connection.request("GET", "/")
            return connection.getresponse().read().decode()
        except OSError as error:
            return str(error)
    report([through_proxy(port) for port in sys.argv[1:]])
    """
    with loopback_server("declared") as declared, loopback_server("other") as other:
        ports = [declared.server_port, other.server_port]
        register(workspace, tmp_path, body, arguments=ports, hosts=(f"127.0.0.1:{ports[0]}",))
        reached, refused = said(run_once(workspace))
    assert (reached, other.asked) == ("declared", [])
    assert "403" in refused
    assert f"refused 127.0.0.1:{ports[1]}" in attempts_of(workspace, "bot", logs=True)[0].log


def test_a_model_server_that_is_down_is_named_in_the_error(workspace, tmp_path):
    with socket.socket() as reserved:  # bound and not listening, so it refuses
        reserved.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{reserved.getsockname()[1]}"
        body = "import urllib.request; urllib.request.urlopen(env['RB_MODEL_BASE_URL'])"
        register(workspace, tmp_path, body, endpoint=f"http://{address}")
        assert f"could not reach {address}" in run_once(workspace).details["error"]


def test_the_offline_setting_refuses_grants_that_it_does_not_list(workspace, tmp_path):
    with loopback_server("model") as model:
        workspace.network = NetworkPolicy(offline=True)
        for fields in ({"network": True}, {"hosts": (model.url[7:],)}, {"endpoint": model.url}):
            register(workspace, tmp_path, FETCH, **fields)
            with pytest.raises(RbtuiError, match="offline setting"):
                run_once(workspace)
        assert model.asked == []
        workspace.network = NetworkPolicy(offline=True, allowed=(model.url,))
        assert said(run_once(workspace)) == ["model"]


def test_secrets_arrive_and_are_never_stored(workspace, tmp_path, home, monkeypatch):
    key, token = 'sk-"quoted"/Key+1234', "file-token-0123456789abcdef"
    (tmp_path / "login.json").write_text(f'{{"token": "{token}"}}')
    body = """
    import urllib.parse
    key, token = env["API_KEY"], json.load(open(os.path.expanduser("~/.bot/login.json")))["token"]
    print(key, urllib.parse.quote(key, safe=""), token, file=sys.stderr)
    report(f"{key[::-1]} {token[::-1]}", f"leaked {key} and {token}")
    """
    files = {str(home / ".bot/login.json"): str(tmp_path / "login.json")}
    register(workspace, tmp_path, body, secrets=("API_KEY",), secret_files=files)
    with pytest.raises(RbtuiError, match="API_KEY, which is not set"):
        run_once(workspace)
    monkeypatch.setenv("API_KEY", key)

    review = run_once(workspace)

    assert [finding.message for finding in review.findings] == [
        f"{key[::-1]} {token[::-1]}",
        "leaked [secret] and [secret]",
    ]
    assert "[secret] [secret] [secret]" in attempts_of(workspace, "bot", logs=True)[0].log
    stored = b"".join(path.read_bytes() for path in workspace.home.glob("rbtui.db*"))
    assert b"leaked" in stored
    assert b"Key+1234" not in stored and token.encode() not in stored
    with pytest.raises(RbtuiError, match="holds the value of API_KEY"):
        register(workspace, tmp_path, body, "other", arguments=[key], secrets=("API_KEY",))


def test_a_secret_file_is_shown_at_another_path_or_refused(workspace, tmp_path, confinement):
    (tmp_path / "login").write_text("file-token-0123456789")
    body = "report([len(open(sys.argv[1]).read())])"
    files = {"/run/login": str(tmp_path / "login")}
    register(workspace, tmp_path, body, arguments=files, secret_files=files)
    if confinement == "landlock":
        with pytest.raises(RbtuiError, match="cannot move a file") as refusal:
            run_once(workspace)
        assert f"--secret-file {tmp_path}/login`" in refusal.value.remedy
        files = dict.fromkeys(files.values(), files["/run/login"])
        register(workspace, tmp_path, body, arguments=files, secret_files=files)
    assert said(run_once(workspace)) == [21]


def test_a_command_may_name_the_contracts_folders(workspace, tmp_path):
    body = "report([open(sys.argv[1]).read(), os.path.samefile(env['WHERE'], '.'), sys.argv[2]])"
    arguments = ["/work/repo/app.py", "/work/report"]
    register(workspace, tmp_path, body, arguments=arguments, environment={"WHERE": "/work/repo"})
    assert said(run_once(workspace)) == ["import os\nvalue = 1\n", True, "/work/report"]


def test_a_server_is_reached_at_its_own_port_by_a_client_that_does_not_block(workspace, tmp_path):
    body = """
    import asyncio
    async def fetch():
        reader, writer = await asyncio.open_connection("localhost", int(sys.argv[1]))
        writer.write(b"GET / HTTP/1.0\\r\\n\\r\\n")
        return (await reader.read()).decode()[-5:]
    report([asyncio.run(fetch())])
    """
    with loopback_server("model") as model:
        register(workspace, tmp_path, body, arguments=[model.server_port], endpoint=model.url)
        assert said(run_once(workspace)) == ["model"]


def test_everyday_programs_work_in_its_own_folders(workspace, tmp_path):
    body = """
    script = '''set -e
    git log --format=%s -1; git diff --name-only $RB_BASE $RB_HEAD
    git init -q $TMPDIR/new; git config --global user.name Bot
    cp -p app.py $TMPDIR; mv $TMPDIR/app.py ~/copy.py; ln -s app.py link; touch -h link
    echo 'echo ran' > run; chmod +x run; ./run
    touch -d @86400 run; tar cf - run | tar xf - --no-same-owner -C ~; stat -c '%Y %a' ~/run
    timeout 0.05 sleep 60 || echo $?
    echo done > /dev/stdout'''
    os.umask(0o022)
    report(subprocess.check_output(["sh", "-c", script], text=True).splitlines())
    """
    register(workspace, tmp_path, body)
    assert said(run_once(workspace)) == ["Change", "app.py", "ran", "86400 755", "124", "done"]


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_multiprocessing_works_in_shared_memory_of_its_own(workspace, tmp_path, start):
    name = f"rbtui-{uuid.uuid4().hex}"
    body = f"""
    import multiprocessing
    if __name__ == "__main__":
        open("/dev/shm/{name}", "x+").close()
        with multiprocessing.get_context({start!r}).Pool(2) as pool:
            report(pool.map(len, ["a", "bc"]))
    """
    register(workspace, tmp_path, body)
    assert said(run_once(workspace)) == [1, 2]
    assert not Path("/dev/shm", name).exists()


@pytest.mark.parametrize(("preset", "rule"), [("ruff", "S307"), ("bandit", "B307")])
def test_presets_scan_a_checkout(
    rbtui, workspace, tmp_path, monkeypatch, confinement, preset, rule
):
    repo = Repo(tmp_path / "shop")
    repo.commit({"app.py": "old = eval(input())\n"})
    repo.branch("feature")
    repo.commit({"app.py": "old = eval(input())\nnew = eval(input() + '1')\n"})
    monkeypatch.chdir(repo.path)
    result = rbtui("triage", f"--run={preset}", "--fail-on=low", code=3)
    assert "kept 1" in result.output
    assert rule in rbtui("export", "kept", "--format=sarif").output


def test_every_command_says_which_confinement_held(rbtui, workspace, tmp_path, confinement):
    register(workspace, tmp_path, "report('bug')")
    assert f"Sandbox: {confinement}." in rbtui("run", "bot", "--rounds", 1).output
    shown = rbtui("agent", "show", "bot").output
    assert f"on this machine: {confinement}" in shown and f"of 1 review: {confinement}" in shown
    (check,) = [check for check in finish(examine()) if check.name == "sandbox"]
    assert check.status == "ok" and check.detail.lower().startswith(confinement)
    assert ("apparmor.d" in check.remedy) == (confinement == "landlock")
    rbtui("judge", "--judge=words")
    rbtui("report", "--judge=words", "--out", tmp_path / "report.html")
    assert f">{confinement}<" in (tmp_path / "report.html").read_text()
