"""The scripts in HTML files and templates."""

import re

PAGE_ENDINGS = (
    ".html", ".htm", ".xhtml", ".jinja", ".jinja2", ".j2", ".njk", ".ejs", ".hbs", ".handlebars",
    ".mustache",
)  # fmt: skip

_SCRIPT = re.compile(rb"(?is)<!--.*?(?:-->|\Z)|<script\b([^<>]*)>(.*?)(?:</script|\Z)")
_OTHER_TYPE = re.compile(
    rb"""(?i)(?<![\w-])type\s*=\s*["']?(?![\w/-]*(?:javascript|module|babel))\w"""
)
_VALUE_TAG = re.compile(rb"(?s)\{\{\{?(?![#/!>^]|\s*else).{0,400}?\}\}\}?|<%[=-].{0,400}?%>")
_OTHER_TAG = re.compile(rb"(?s)\{%.{0,400}?%\}|\{#.{0,400}?#\}|<%.{0,400}?%>|\{\{.{0,400}?\}\}")
_BLANKS = bytes(byte if byte in b"\r\n" else ord(" ") for byte in range(256))


def is_page(path: str) -> bool:
    return path.lower().endswith(PAGE_ENDINGS)


def has_script(page: bytes) -> bool:
    return any(found[2] and found[2].strip() for found in _SCRIPT.finditer(page))


def scripts_only(page: bytes) -> bytes:
    """The page with the same offsets, and all but its scripts blanked."""
    kept = bytearray(page.translate(_BLANKS))
    for script in _SCRIPT.finditer(page):
        if script[2] and not _OTHER_TYPE.search(script[1]):
            # What a template puts there is some value, so a name stands in for it.
            code = _VALUE_TAG.sub(lambda tag: b"_" + tag[0][1:].translate(_BLANKS), script[2])
            code = _OTHER_TAG.sub(lambda tag: tag[0].translate(_BLANKS), code)
            kept[script.start(2) : script.end(2) + 1] = code + b";" * (script.end(2) < len(page))
    return bytes(kept)
