"""Real llama-server and Ollama on loopback, and small servers before them or in their place."""

import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import urllib3

from tests.support.chat import free_port, web_server
from tests.support.models import tiny_chat_path
from tests.support.needs import need


def _program(name, variable):
    program = os.environ.get(variable) or shutil.which(name)
    need(program, f"{name}, on PATH or in {variable}")
    return program


@contextmanager
def _running(command, address, env=None):
    process = psutil.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while True:  # until it listens. It may still be loading
            assert process.poll() is None, f"{command[0]} ended"
            with suppress(urllib3.exceptions.HTTPError):
                urllib3.request("GET", f"{address}/v1/models", retries=False)
                break
            time.sleep(0.05)
        yield address
    finally:
        with suppress(psutil.NoSuchProcess):
            for one in (process, *process.children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    one.kill()
        process.wait()


def llama_server(*options, port=None):
    """With a context of 1,024 tokens, and the test model unless it is to be a router."""
    program, port = _program("llama-server", "RBTUI_TEST_LLAMA_SERVER"), port or free_port()
    model = () if "--models-dir" in options else ("-m", tiny_chat_path())
    fixed = f"--host 127.0.0.1 --port {port} -t 1 -c 1024 --no-warmup --offline".split()
    return _running([program, *fixed, *map(str, (*model, *options))], f"http://127.0.0.1:{port}")


@contextmanager
def ollama(folder):
    """Yields its address, and a function that imports the test model under a name."""
    program, address = _program("ollama", "RBTUI_TEST_OLLAMA"), f"http://127.0.0.1:{free_port()}"
    env = {"HOME": str(folder), "OLLAMA_HOST": address, "OLLAMA_NO_CLOUD": "1"}

    def create(name, *lines):
        source = "tiny" if name != "tiny" else tiny_chat_path()
        modelfile = folder / "Modelfile"
        modelfile.write_text("\n".join([f"FROM {source}", "PARAMETER num_thread 1", *lines]))
        command = [program, "create", name, "-f", modelfile]
        subprocess.run(command, env=env, check=True, capture_output=True)

    with _running([program, "serve"], address, env):
        create("tiny")
        yield address, create


@contextmanager
def relay(real, only="", instead=lambda path, body: None):
    """Passes on the paths that start with `only`, and yields its address and their bodies.

    `instead` may change a body, or give (status, reply) in the server's place.
    """
    bodies = []

    def answer(method, path, data):
        body = json.loads(data or "null")
        if not path.startswith(only):
            return 404, {}, b""
        if given := instead(path, body):
            return given[0], {}, json.dumps(given[1]).encode()
        bodies.append(body or {})
        reply = urllib3.request(method, real + path, json=body, retries=False, timeout=300)
        return reply.status, {}, reply.data

    with web_server(answer) as (address, _):
        yield address, bodies


@contextmanager
def scripted_server(pages=None, answer=lambda body: {"content": "Yes"}):
    """`pages` holds replies by path. `answer` gives a chat message, or a status that refuses."""
    pages = {"/v1/models": {"data": [{"id": "tiny"}]}} if pages is None else pages

    def reply(method, path, data):
        if path != "/v1/chat/completions":
            return 200 if path in pages else 404, {}, json.dumps(pages.get(path)).encode()
        message = answer(json.loads(data))
        if isinstance(message, int):
            return message, {}, b'{"error": {"message": "not supported"}}'
        choice = {"message": message, **{k: message.get(k) for k in ("logprobs", "finish_reason")}}
        return 200, {}, json.dumps({"choices": [choice], "usage": message.get("usage")}).encode()

    with web_server(reply) as served:
        yield served
