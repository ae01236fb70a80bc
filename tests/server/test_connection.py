import subprocess
import sys
from concurrent.futures import Future

import pytest
from editor import SERVER, has_ended, until
from pygls.exceptions import JsonRpcException
from shop import SHOP, SQL

from sergeant_lsp import __version__


async def error_code(editor, method, **fields):
    """Sends a request that pygls's client would refuse to build."""
    reply = editor.client.protocol._request_futures["raw"] = Future()
    editor.client.protocol._send_data({"jsonrpc": "2.0", "id": "raw", "method": method, **fields})
    await until(reply.done)
    assert isinstance(reply.exception(), JsonRpcException)
    return reply.exception().code


async def test_every_request_is_answered(launch, project):
    editor = await launch(project(SHOP))
    assert await error_code(editor, "shutdown") == -32002
    await editor.initialize([editor.root])
    assert await error_code(editor, "textDocument/hover", params={"position": "x"}) == -32602
    assert await error_code(editor, "textDocument/codeAction") == -32602
    assert await error_code(editor, "no/such") == -32601
    editor.client.protocol.writer.write(b"Content-Length: 3\r\n\r\n{x}")
    editor.type("never-opened.py", "")
    assert [it.code for it in await editor.open("views.py")] == [SQL]
    await editor.client.shutdown_async(None)
    assert await error_code(editor, "shutdown") == -32600
    editor.client.exit(None)
    assert await editor.client._server.wait() == 0


async def test_a_stray_print_does_not_reach_the_editor(edit, probe, capfd):
    editor = await edit(SHOP)
    assert [it.code for it in await editor.open("views.py")] == [SQL]
    assert (await editor.mission("repository"))["verdict"] == "BLOCK"
    await until(lambda: "stray" in capfd.readouterr().err)


@pytest.mark.parametrize("way", ["exit", "end of input", "signal", "editor dies"])
async def test_the_server_and_its_children_end_with_the_editor(edit, probe, way):
    probe.latch.touch()
    waiting = [sys.executable, "-c", "import sys; sys.stdin.read()"]
    with subprocess.Popen(waiting, stdin=subprocess.PIPE) as parent:
        editor = await edit(SHOP, process_id=parent.pid)
        await editor.command("mission.start", {"mission": "repository"})
        await probe.held()
        family = [editor.process, *editor.process.children(recursive=True)]
        assert len(family) > 1
        if way == "exit":
            editor.client.exit(None)
        elif way == "end of input":
            editor.client._server.stdin.close()
        elif way == "signal":
            editor.process.terminate()
        else:
            parent.kill()
            parent.wait()
        await until(lambda: all(map(has_ended, family)))


async def test_an_editor_outside_the_container_is_not_taken_for_dead(edit):
    editor = await edit(SHOP, process_id=2**31 - 2)
    assert (await editor.mission("repository"))["state"] == "done"


def test_arguments():
    def run(*arguments):
        return subprocess.run([SERVER, *arguments], input="", capture_output=True, text=True)

    assert run("--version").stdout == f"sergeant-lsp {__version__}\n"
    assert run("--stdio", "--clientProcessId=1").stderr == ""
    refused = run("--tcp")
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
