"""Downloads a commit's files."""

import io
import tarfile
import zlib
from collections.abc import Mapping
from urllib.parse import quote

from msgspec import Struct

from sergeant_lsp.core.limits import MAX_FILE_BYTES
from sergeant_lsp.workspace.git.objects import has_id
from sergeant_lsp.workspace.github.client import JSON, Client, Refused, TooLarge


class Listed(Struct):
    path: str
    type: str
    sha: str = ""
    mode: str = "100644"
    size: int = 0


class Listing(Struct):
    tree: list[Listed]
    truncated: bool = False


def list_commit(client: Client, commit: str) -> Listing:
    try:
        url = f"{client.address.repository_url}/git/trees/{commit}?recursive=1"
        listing = client.get(url, Listing)
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return Listing([], truncated=True)
    return Listing([item for item in listing.tree if item.type != "tree"], listing.truncated)


def download_file(client: Client, commit: str, path: str) -> bytes | None:
    """None if it is too large to review."""
    url = f"{client.address.repository_url}/contents/{quote(path)}?ref={commit}"
    try:
        return client.download(url, "application/vnd.github.raw+json", MAX_FILE_BYTES)
    except TooLarge:
        return None


def download_archive(client: Client, commit: str, wanted: Mapping[str, str]) -> dict[str, bytes]:
    """Many files in one request, by path and blob name. It is read in memory, never unpacked.

    Some may be missing: export-ignore and export-subst attributes drop and rewrite files.
    """
    try:
        archive = client.download(f"{client.address.repository_url}/tarball/{commit}", JSON)
    except TooLarge:
        return {}
    except Refused as refusal:
        if refusal.status != 404:
            raise
        return {}
    found: dict[str, bytes] = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(archive), mode="r:gz") as members:
            for member in members:
                path = member.name.partition("/")[2]
                plain = member.isfile() and member.size <= MAX_FILE_BYTES
                if plain and path in wanted and (file := members.extractfile(member)):
                    data = file.read()
                    if has_id(data, wanted[path]):
                        found[path] = data
    except (tarfile.TarError, EOFError, OSError, zlib.error):
        raise client.failure("the repository's archive is damaged") from None
    return found
