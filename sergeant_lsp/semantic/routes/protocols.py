"""What is sent, and how the reply is read, in Responses, Chat Completions and Ollama's own API."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from sergeant_lsp.semantic.routes.addresses import root_of
from sergeant_lsp.semantic.routes.complaints import complaint_in, failure_of
from sergeant_lsp.semantic.routes.documents import DONE, Document, at, documents
from sergeant_lsp.semantic.routes.failures import ServerError
from sergeant_lsp.semantic.routes.models import Model, Protocol, Server
from sergeant_lsp.semantic.routes.schemas import strict
from sergeant_lsp.semantic.routes.transport import Response

OPENAI_HOST = "api.openai.com"


@dataclass
class Completion:
    """What a model wrote, before anything is made of it."""

    text: str = ""
    reasoning: str = ""
    refused: bool = False
    cut: bool = False
    input_tokens: int = 0
    output_tokens: int = 0
    """Both are 0 if the server does not count."""


def request(
    model: Model,
    protocol: Protocol,
    messages: Sequence[Mapping[str, str]],
    schema: Mapping[str, Any],
    reply_tokens: int,
    rejected: Collection[str],
) -> tuple[str, Document]:
    """The URL and the body, without the fields that this model has rejected."""
    base = model.server.base_url
    body: Document = {"model": model.name}
    if protocol == "ollama":
        options = {"num_ctx": model.window, "num_predict": reply_tokens, "temperature": 0}
        body |= {"messages": messages, "format": schema, "options": options}
        body |= {"stream": False, "truncate": False, "shift": False}
        return f"{root_of(base)}/api/chat", body
    shape = {"name": "answer", "strict": True, "schema": strict(schema)}
    if "temperature" not in rejected:
        body["temperature"] = 0
    if protocol == "responses":
        # llama-server needs each item's type.
        body["input"] = [{"type": "message", **message} for message in messages]
        body |= {"max_output_tokens": reply_tokens, "store": False}
        body["stream"] = "stream" not in rejected
        if "schema" not in rejected:
            body["text"] = {"format": {"type": "json_schema", **shape}}
        return f"{base}/responses", body
    body |= {"messages": messages, "stream": False}
    body["max_completion_tokens" if "max_tokens" in rejected else "max_tokens"] = reply_tokens
    if "schema" not in rejected:
        body["response_format"] = {"type": "json_schema", "json_schema": shape}
    if urlsplit(base).hostname == OPENAI_HOST:  # Some others reject the field here.
        body["store"] = False
    return f"{base}/chat/completions", body


def completion(server: Server, protocol: Protocol, response: Response) -> Completion:
    readers = {"responses": _responses, "chat_completions": _chat, "ollama": _ollama}
    return readers[protocol](accepted(server, response))


def accepted(server: Server, response: Response) -> Iterable[Document]:
    """The reply's documents. Raises the error that it reports, even with status 200."""
    failed = response.status >= 300
    for document in documents(response.body):
        if (complaint := complaint_in(document)) or failed:
            complaint = complaint or document.get("unreadable") or document
            raise failure_of(server, response.status, response.headers, complaint)
        if "unreadable" in document:
            raise ServerError(f"{server} sent something that is not a model's reply")
        yield document
    if failed:
        raise failure_of(server, response.status, response.headers, "")


def _ollama(pieces: Iterable[Document]) -> Completion:
    whole = Completion()
    for piece in pieces:
        whole.text += at(piece, str, "message", "content")
        whole.reasoning += at(piece, str, "message", "thinking")
        whole.cut = not piece.get("done") or piece.get("done_reason") == "length"
        if piece.get("done"):
            whole.input_tokens = at(piece, int, "prompt_eval_count")
            whole.output_tokens = at(piece, int, "eval_count")
            break
    return whole


def _chat(pieces: Iterable[Document]) -> Completion:
    whole, ending, streaming = Completion(), "", False
    for piece in pieces:
        if piece is DONE:
            streaming = False
            break
        choice = at(piece, dict, "choices", 0)
        streaming |= "delta" in choice
        message = at(choice, dict, "delta") or at(choice, dict, "message")
        whole.text += at(message, str, "content") or _text(at(message, list, "content"), "text")
        whole.reasoning += at(message, str, "reasoning_content") or at(message, str, "reasoning")
        whole.refused |= bool(message.get("refusal"))
        ending = at(choice, str, "finish_reason") or ending
        whole.input_tokens = at(piece, int, "usage", "prompt_tokens") or whole.input_tokens
        whole.output_tokens = at(piece, int, "usage", "completion_tokens") or whole.output_tokens
    whole.refused |= ending in ("content_filter", "refusal")
    whole.cut = ending in ("length", "model_length", "error", "abort") or (streaming and not ending)
    return whole


def _responses(events: Iterable[Document]) -> Completion:
    whole = Completion()
    for event in events:
        kind = at(event, str, "type").removeprefix("response.")
        if event is DONE:
            break
        if kind == "output_text.delta":
            whole.text += at(event, str, "delta")
        elif kind.startswith("refusal."):
            whole.refused = True
        elif kind in ("completed", "incomplete", "failed"):
            return _finished(whole, {"status": kind, **at(event, dict, "response")})
        elif "output" in event or "output_text" in event:
            return _finished(whole, event)
        whole.cut = True  # Unless the event that ends the stream is still to come.
    return whole


def _finished(streamed: Completion, response: Document) -> Completion:
    items = at(response, list, "output")
    parts = [part for item in items for part in at(item, list, "content")]
    filtered = at(response, str, "incomplete_details", "reason") == "content_filter"
    return Completion(
        text=_text(parts, "output_text") or at(response, str, "output_text") or streamed.text,
        reasoning=_text(parts, "reasoning_text"),
        refused=streamed.refused or filtered or any(at(p, str, "type") == "refusal" for p in parts),
        cut=response.get("status") not in ("completed", None),
        input_tokens=at(response, int, "usage", "input_tokens"),
        output_tokens=at(response, int, "usage", "output_tokens"),
    )


def _text(parts: Iterable[object], kind: str) -> str:
    return "".join(at(part, str, "text") for part in parts if at(part, str, "type") == kind)
