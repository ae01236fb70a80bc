"""Code with findings to dismiss."""

from sergeant_lsp.review.pipeline import Request, review
from sergeant_lsp.workspace.listing import list_files

TEAM = "sergeant-learning.json"
HEAD = "import os\nfrom flask import request\n\n"
CALL = '    print(os.system("ping " + request.args["host"]))\n'
PING = f"def ping():\n{CALL}"
# In pieces, so that no scanner takes this file for a leak.
TOKEN = "ghp" + "_" + "R4x9Lq2VbN7tYc1KdW8mZs3HfJ6uPe0aGi5o"


def swallowing(name):
    attempt = f"    try:\n        store.{name}()\n    except Exception:\n        pass\n"
    return f"def {name}(store):\n{attempt}"


def reviewed(root, **request):
    return review(list_files(root), Request(**request))
