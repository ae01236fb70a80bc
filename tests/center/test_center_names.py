import html
import re
from urllib.parse import parse_qs, urlsplit

from server.shop import PING


def test_a_finding_links_to_its_code_under_any_name(ui):
    path = "cafe\u0301 [id]/50% #1 a+b&%41.py"
    center = ui({path: f"# caf\u00e9\n{PING}".replace("\n", "\r\n").encode("latin-1")})
    center.mission("repository")
    links = map(html.unescape, re.findall(r'href="([^"]*code\?[^"]*)"', center.markup("evidence")))
    query = {key: value for key, [value] in parse_qs(urlsplit(next(links)).query).items()}
    assert (query["path"], query["line"]) == (path, "9")
    assert 'os.system("ping " + host)' in center.read("code", **query)
