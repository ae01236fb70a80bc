"""The pages, in the navigation's order. Each is a module here and a template of the same name."""

from sergeant_lsp.center.pages import guide

PAGES = (guide.PAGE,)
