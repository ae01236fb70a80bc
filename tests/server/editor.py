"""An editor for tests: pytest-lsp's client, with buffers that it can edit."""

import asyncio
import re
import sys
import sysconfig
import time
from collections import defaultdict
from pathlib import Path

import psutil
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, LanguageClient, register_lsp_features

SERVER = Path(sysconfig.get_path("scripts")) / ("sergeant-lsp" + ".exe" * (sys.platform == "win32"))
PATIENCE_SECONDS = 60
WIDTHS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


async def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        await asyncio.sleep(0.01)
    return value


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def looks_of(diagnostics):
    return [
        (it.code, it.severity.name, it.message.startswith("Pre-existing: "))
        for it in sorted(diagnostics, key=lambda it: it.range.start.line)
    ]


class Editor:
    def __init__(self, root, encoding="utf-16"):
        self.root, self.encoding = root, encoding
        self.texts, self.versions = {}, defaultdict(int)
        self.published = defaultdict(list)
        self.statuses, self.registrations = [], []
        self.accepts_registrations = True
        self.questions, self.answers = [], []
        self.client = LanguageClient()
        # lsprotocol would read an action that has a command as a bare command.
        converter = self.client.protocol._converter
        converter.register_structure_hook(
            types.Command | types.CodeAction,
            lambda it, _: converter.structure(it, types.CodeAction),
        )
        features = {
            **DEFAULT_CLIENT_FEATURES,
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda it: self.published[it.uri].append(it),
            types.CLIENT_REGISTER_CAPABILITY: lambda it: self._register(it),
            "sergeant/status": lambda it: self.statuses.append(it),
        }
        register_lsp_features(self.client, features)

    def _register(self, params):
        if not self.accepts_registrations:
            raise JsonRpcException("refused")
        self.registrations += params.registrations

    def take_questions(self, answers):
        """Each gets the first of the answers that one of its titles holds, or else is closed."""
        self.answers = answers

        @self.client.feature(types.WINDOW_SHOW_MESSAGE_REQUEST)
        def choose(params):
            self.questions.append(params)
            fitting = (it for word in self.answers for it in params.actions if word in it.title)
            return next(fitting, None)

    def configure(self, **llm):
        self.client.set_configuration({"llm": llm}, section="sergeant")
        self.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))

    async def route(self, **expected):
        """Waits for a status whose route has these fields."""

        def fitting():
            route = self.statuses and self.statuses[-1].route
            return route and all(getattr(route, k) == v for k, v in expected.items()) and route

        return await until(fitting)

    async def initialize(self, folders, profile="neovim", file_events=False, **params):
        capabilities = pytest_lsp.client_capabilities(profile)
        capabilities.general = types.GeneralClientCapabilities(position_encodings=[self.encoding])
        capabilities.workspace.did_change_watched_files.dynamic_registration = file_events
        named = [types.WorkspaceFolder(uri=it.as_uri(), name=it.name) for it in folders]
        self.offer = await self.client.initialize_session(
            types.InitializeParams(capabilities=capabilities, workspace_folders=named, **params)
        )

    @property
    def process(self):
        return psutil.Process(self.client._server.pid)

    @property
    def messages(self):
        return [message.message for message in self.client.messages]

    def uri(self, name):
        return name if re.match(r"[a-z]+:", str(name)) else (self.root / name).as_uri()

    def identifier(self, name):
        return types.TextDocumentIdentifier(uri=self.uri(name))

    async def open(self, name, text=None, language="python"):
        self.show(name, text, language)
        return await self.answer(name)

    def show(self, name, text=None, language="python"):
        """Opens a buffer without waiting for its answer."""
        uri = self.uri(name)
        self.texts[uri] = (self.root / name).read_bytes().decode() if text is None else text
        self.versions[uri] += 1
        item = types.TextDocumentItem(uri, language, self.versions[uri], self.texts[uri])
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def type(self, name, text, change=None):
        """Sends an edit without waiting for its answer."""
        uri = self.uri(name)
        self.texts[uri] = text
        self.versions[uri] += 1
        self.client.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(version=self.versions[uri], uri=uri),
                [change or types.TextDocumentContentChangeWholeDocument(text)],
            )
        )

    async def replace(self, name, old, new):
        text = self.texts[self.uri(name)]
        assert old in text
        self.type(name, text.replace(old, new, 1))
        return await self.answer(name)

    async def answer(self, name):
        """The first diagnostics for the buffer's present version."""
        uri = self.uri(name)
        answers = await until(
            lambda: [it for it in self.published[uri] if it.version == self.versions[uri]]
        )
        return list(answers[0].diagnostics)

    def save(self, name):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_bytes(self.texts[self.uri(name)].encode())
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.identifier(name)))

    def close(self, name):
        del self.texts[self.uri(name)]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.identifier(name)))

    def diagnostics(self, name):
        history = self.published[self.uri(name)]
        return list(history[-1].diagnostics) if history else []

    async def shows(self, name, *rules):
        await until(lambda: sorted(it.code for it in self.diagnostics(name)) == sorted(rules))
        return self.diagnostics(name)

    async def settles_on(self, verdict):
        await until(lambda: self.statuses and self.statuses[-1].verdict == verdict)

    async def looks(self, name, *expected):
        """Waits for these diagnostics, in order of line: `(rule, severity, is it labelled old)`."""
        await until(lambda: looks_of(self.diagnostics(name)) == list(expected))

    async def command(self, name, *arguments):
        params = types.ExecuteCommandParams(f"sergeant.{name}", list(arguments))
        return await self.client.workspace_execute_command_async(params)

    async def mission(self, name, **request):
        """Runs a mission to its end, and gives its status."""
        return await self.finished(
            await self.command("mission.start", {"mission": name, **request})
        )

    async def finished(self, started):
        def is_over(status):
            mission = status.mission
            return mission and mission.id == started["id"] and mission.state != "running"

        await until(lambda: any(map(is_over, self.statuses)))
        return await self.command("mission.status", {"id": started["id"]})

    async def actions(self, name, at, only=None):
        context = types.CodeActionContext(diagnostics=[], only=only)
        params = types.CodeActionParams(self.identifier(name), at, context)
        return list(await self.client.text_document_code_action_async(params))

    async def hover(self, name, position):
        params = types.HoverParams(self.identifier(name), position)
        return await self.client.text_document_hover_async(params)

    def offset(self, text, position):
        """Worked out here from the protocol's definition, with none of the server's code."""
        lines = re.findall(r"[^\r\n]*(?:\r\n|\r|\n|\Z)", text)
        codec, width = WIDTHS[self.encoding]
        before = lines[position.line].encode(codec)[: position.character * width].decode(codec)
        return sum(map(len, lines[: position.line])) + len(before)

    def covered(self, text, at):
        return text[self.offset(text, at.start) : self.offset(text, at.end)]

    def edited(self, text, edits):
        result = text
        for edit in reversed(edits):
            start, end = self.offset(text, edit.range.start), self.offset(text, edit.range.end)
            result = result[:start] + edit.new_text + result[end:]
        return result
