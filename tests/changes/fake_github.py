"""Serves a local repository's `feature` branch as pull request o/r#7, as GitHub's API would."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

STATUSES = {"A": "added", "D": "removed", "M": "modified", "R": "renamed"}


class FakeGitHub(ThreadingHTTPServer):
    def __init__(self, repo):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repo = repo
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.comments = []
        self.resolved = set()
        self.overrides = {}
        """Replies, as (status, body, headers), by a part of the request. A list is used up."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def asked(self, part):
        return [path for _, path, _ in self.requests if part in path]

    def answer(self, target, accept, body):
        for part, replies in self.overrides.items():
            if part in f"{target} {accept}" and replies:
                return replies.pop(0) if isinstance(replies, list) else replies
        address = urlsplit(target)
        query = {key: values[0] for key, values in parse_qs(address.query).items()}
        if address.path.endswith("/graphql"):
            return 200, self._review_threads(json.loads(body)["variables"]["cursor"]), {}
        match unquote(address.path).partition("/repos/o/r/")[2].split("/"):
            case ["pulls", "7"] if "diff" in accept:
                return 200, self._git("diff", "-M", "main...feature"), {}
            case ["pulls", "7"]:
                base, head = ({"sha": sha} for sha in self._words("rev-parse", "main", "feature"))
                count = len(self._files())
                return (
                    200,
                    {"title": "Work", "base": base, "head": head, "changed_files": count},
                    {},
                )
            case ["pulls", "7", ("files" | "comments") as kind]:
                items, page = self._files() if kind == "files" else self.comments, query.get("page")
                start = int(page or 0)
                link = {"Link": f'<{self.url}{address.path}?page={start + 2}>; rel="next"'}
                return 200, items[start : start + 2], link if start + 2 < len(items) else {}
            case ["compare", commits]:
                (sha,) = self._words("merge-base", *commits.split("..."))
                return 200, {"merge_base_commit": {"sha": sha}}, {}
            case ["git", "trees", commit]:
                return 200, {"tree": self._tree(commit), "truncated": False}, {}
            case ["contents", *path]:
                return 200, self._git("cat-file", "blob", f"{query['ref']}:{'/'.join(path)}"), {}
            case ["tarball", commit]:
                return 200, self._git("archive", "--format=tar.gz", "--prefix=o-r/", commit), {}
        return 404, {"message": "Not Found"}, {}

    def _git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.repo.root)

    def _words(self, *arguments):
        return self._git(*arguments).decode().split()

    def _tree(self, commit):
        items = []
        for record in self._git("ls-tree", "-rlz", commit).decode().split("\0")[:-1]:
            mode, kind, sha, size, path = record.split(maxsplit=4)
            items.append({"mode": mode, "type": kind, "sha": sha, "size": int(size), "path": path})
        return items

    def _files(self):
        fields = (
            self._git("diff", "-M", "-z", "--name-status", "main...feature").decode().split("\0")
        )
        files = []
        while status := fields.pop(0):
            paths = [fields.pop(0) for _ in range(1 + status.startswith("R"))]
            file = {"filename": paths[-1], "status": STATUSES[status[0]]}
            if len(paths) == 2:
                file["previous_filename"] = paths[0]
            diff = self._git("diff", "-M", "main...feature", "--", *paths).decode(errors="replace")
            if "@@" in diff and "large" not in paths[-1]:
                file["patch"] = diff[diff.index("@@") :].removesuffix("\n")
            files.append(file)
        return files

    def _review_threads(self, cursor):
        """One thread a page."""
        openings = [comment["id"] for comment in self.comments if "in_reply_to_id" not in comment]
        at = int(cursor or 0)
        comments = {"nodes": [{"databaseId": openings[at]}]}
        threads = {
            "pageInfo": {"hasNextPage": at + 1 < len(openings), "endCursor": str(at + 1)},
            "nodes": [{"isResolved": openings[at] in self.resolved, "comments": comments}],
        }
        return {"data": {"repository": {"pullRequest": {"reviewThreads": threads}}}}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path, self.headers.get("Authorization")))
        status, body, headers = self.server.answer(self.path, self.headers["Accept"], sent)
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        pass
