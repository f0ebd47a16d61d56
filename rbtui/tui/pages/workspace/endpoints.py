"""The model servers of reviewers, and of the judge that uses a chat model."""

from dataclasses import replace
from functools import partial

from rbtui.core.errors import RbtuiError
from rbtui.core.network import is_loopback
from rbtui.core.progress import Flow, Progress
from rbtui.flows.agents import registration
from rbtui.flows.judges.chat import (
    ChatChange,
    changed_settings,
    chat_settings,
    save_chat_settings,
)
from rbtui.judge.backends.server.connection import KEY_VARIABLE, server_address
from rbtui.tui.pages.workspace.reviewers import ReviewerKeys, endpoint_fields
from rbtui.tui.runtime.jobs import Job
from rbtui.tui.widgets.completion import complete_path
from rbtui.tui.widgets.dialogs import Confirm, Field, Form, way
from rbtui.tui.widgets.typed import typed_words

_CHAT_TITLE = "The chat model of the full judge"


class EndpointKeys(ReviewerKeys):
    def action_endpoints(self) -> None:
        workspace = self.state.workspace
        chat = chat_settings(workspace)
        specs = [one.spec for one in registration.list_agents(workspace)]
        options = [
            way(self._set_chat, "The full judge", " ".join(chat.servers) or "no server"),
            *(
                way(partial(self._set_endpoint, s.address), s.address, s.endpoint or "none")
                for s in specs
                if not (s.model or s.preset)
            ),
        ]
        self.offer("Whose endpoint?", options)

    def _set_endpoint(self, address: str) -> None:
        workspace = self.state.workspace

        def save(values: list[str]) -> None:
            agent = registration.find_registered(workspace, address)
            spec = replace(agent.spec, endpoint=values[0], secrets=typed_words(values[1]))
            self.register(spec, confirmed=agent.confirmed)

        spec = registration.find_registered(workspace, address).spec
        intro = (
            "The agent reads the address from `RB_MODEL_BASE_URL`. One score never mixes two "
            f"endpoints: after a change, type `{self.workbench.key_for('palette')}run afresh`."
        )
        fields = endpoint_fields(spec.endpoint, spec.secrets)
        self.ask(Form(f"The endpoint of {address}", fields, intro), save)

    def _set_chat(self) -> None:
        def save(values: list[str]) -> Job | None:
            servers, model = [*map(server_address, typed_words(values[0]))], values[1]
            if not servers and not model:
                raise RbtuiError("The judge needs a server or a model.", "Fill in a field.")
            remote = [address for address in servers if not is_loopback(address)]
            change = ChatChange(model or None, servers, allow_remote=bool(remote))
            if not remote:
                return self._use_chat(change)

            def allow(_: bool) -> None:
                self.workbench.started_by[_CHAT_TITLE] = self._use_chat(change), values

            question = (
                f"Findings and source code will leave this machine, for {', '.join(remote)}. "
                "Reports will name it. Allow that?"
            )
            self.ask(Confirm("Allow a remote server", question), allow)
            return None

        chat = chat_settings(self.state.workspace)
        fields = [
            Field("Servers, if any", " ".join(chat.servers), "http://127.0.0.1:11434", False),
            Field(
                "Model",
                chat.model,
                "its name on the servers, an installed model, or a GGUF file",
                False,
                complete_path,
            ),
        ]
        intro = (
            "Ollama, llama-server, vLLM and LM Studio all serve. A server's key is read from "
            f"`{KEY_VARIABLE}`, and is never stored."
        )
        self.ask(Form(_CHAT_TITLE, fields, intro), save)

    def _use_chat(self, change: ChatChange) -> Job:
        workspace = self.state.workspace

        def use() -> Flow[str]:
            yield Progress("Asking what it runs")
            settings = changed_settings(workspace, change)
            yield Progress("Saving")  # where a job that was cancelled meanwhile stops
            save_chat_settings(workspace, settings)
            qualify = "" if settings.force else " `rbtui models check full` must qualify it."
            return f"The chat model of full is now {settings.model}.{qualify}"

        return self.start_job("Choose the chat model", use, str)
