"""A short guide, with the review doctrine."""

from sergeant_lsp.center.page import Page
from sergeant_lsp.semantic.briefs import EVIDENCE

PAGE = Page("guide", "Guide", lambda _: {"evidence": EVIDENCE})
