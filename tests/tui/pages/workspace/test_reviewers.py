from rbtui.flows.agents.registration import add_agent, command_spec, find_registered, list_agents
from rbtui.flows.judges.chat import chat_settings
from tests.support.agents import add_prs, need_sandbox, register, run_once
from tests.support.chat import web_server
from tests.support.model_servers import scripted_server
from tests.support.workbench import workbench

TO_THE_AGENTS = ["tab"] * 2


async def test_an_agent_is_removed_only_when_confirmed(workspace, tmp_path):
    need_sandbox()
    add_prs(workspace, tmp_path)
    register(workspace, tmp_path, "report('a leak')")
    run_once(workspace)
    async with workbench(workspace, (80, 24), screen="workspace") as ui:
        await ui.press(*TO_THE_AGENTS, ":remove", "2", "n")
        assert list_agents(workspace) and workspace.store.reviews.agents() == ["bot"]
        await ui.press(":remove", "1", "y")
        assert not list_agents(workspace) and workspace.store.reviews.agents() == ["bot"]
        await ui.press(":remove")
        assert "cannot be undone" in ui.words
        await ui.press("y")
        assert not workspace.store.reviews.agents() and not ui.app.state.board.rows


async def test_a_changed_agent_runs_afresh(workspace, tmp_path):
    need_sandbox()
    (pr,) = add_prs(workspace, tmp_path)
    register(workspace, tmp_path, "report('before')")
    run_once(workspace)
    register(workspace, tmp_path, "report('after')")
    async with workbench(workspace, screen="workspace") as ui:
        await ui.press(*TO_THE_AGENTS, ":run_fresh")
        await ui.fill("main", 1)
    (review,) = workspace.store.reviews.of_pr(pr.key)
    assert [finding.message for finding in review.findings] == ["after"]


async def test_an_endpoint_holds_no_key_and_confirms_no_agent(workspace):
    add_agent(workspace, command_spec("packed", "true"), confirmed=False)
    with web_server(lambda *_: (200, {}, b"")) as (address, seen):
        async with workbench(workspace, (80, 24), screen="workspace") as ui:
            await ui.press("E", "2")
            await ui.fill(f"{address}/v1?key=1", "MY_KEY")
            assert "password or a query" in ui.words and "MY_KEY" in ui.text
            await ui.fill(f"{address}/v1", "sk-live-1234")
            assert "never by its value" in ui.words
            assert not find_registered(workspace, "packed").spec.grants
            await ui.fill(f"{address}/v1", "MY_KEY")
    agent = find_registered(workspace, "packed")
    assert agent.spec.grants == [f"endpoint {address}/v1", "secret MY_KEY"]
    assert not agent.confirmed and not seen


async def test_a_remote_server_is_asked_nothing_until_it_is_allowed(workspace, monkeypatch):
    monkeypatch.setenv("RBTUI_SERVER_KEY", "open-sesame")
    with scripted_server() as (local, seen):
        remote = local.replace("127.0.0.1", "127.1")  # the same server, by a name not known as ours
        async with workbench(workspace, (80, 24), screen="workspace") as ui:
            await ui.press("E", "1")
            await ui.fill(remote, "")
            assert "will leave this machine" in ui.words
            await ui.press("n")
            assert not seen and not chat_settings(workspace).servers
            await ui.press("E", "1")
            await ui.fill(local, "")
            assert chat_settings(workspace).servers == [local]
            await ui.press("E", "1")
            await ui.fill(remote, "")
            await ui.press("y")
    settings = chat_settings(workspace)
    assert (settings.model, settings.servers, settings.remote_servers) == (
        "tiny",
        [remote],
        [remote],
    )
    assert seen[-1][1]["Authorization"] == "Bearer open-sesame"
    assert "open-sesame" not in repr(settings)
