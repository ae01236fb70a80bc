"""The built-in hints. Each has the id of the rule for its class."""

from functools import partial

from sergeant_lsp.semantic.packet.hints import ANY_LANGUAGE, PROGRAMS, Hint

_code = partial(Hint, applies_to=PROGRAMS)
_attack = partial(_code, category="security", severity_hint="high")
_weakness = partial(_code, category="security")

_SCRIPTS = ("javascript", "typescript", "vue", "svelte")
_CONFIGURED = (*PROGRAMS, "yaml", "json", "toml", "ini", "xml", "terraform", "shell")
_LOOP = r"^\s*(for|foreach|while|loop|do)\b|\bfor\b.+\bin\b|\.(for_?each|each\w*|map|flatMap)\b"


def _any(*patterns: str) -> str:
    return "|".join(patterns)


HINTS: tuple[Hint, ...] = (
    _attack(
        id="sql-injection",
        title="SQL built from outside data",
        guidance="Follow each value that is joined into a query. Bound parameters are safe; "
        "table, column and sort names need an allow-list.",
        pattern=_any(
            r"\bselect\s.*\bfrom\b|\binsert\s+into\b|\bupdate\s+\S+\s+set\b|\bdelete\s+from\b",
            r"[\"'`]\s*(select|where|order by)\s|\bwhere\(\s*\".*#\{",
            r"\bexecute\s+(immediate|format)",
            r"(\.|->|::|_)(execute(many|query|update|script)?|query(row|raw)?(context|unsafe)?)\(",
            r"\b(raw|rawsql|whereraw|createnativequery|createquery|find_by_sql|sqlcommand)\(",
        ),
        applies_to=(*PROGRAMS, "sql"),
        called=r"\bsql[ -]?i(njection)?\b",
    ),
    _attack(
        id="nosql-injection",
        title="A document query shaped by outside data",
        guidance="An object where a string was expected becomes an operator. Check that filter "
        "values are forced to their type.",
        pattern=r"\$(where|regex)\b|\.(find_?one\w*|update_?(one|many)|delete_?(one|many))\(",
        called=r"nosql|operator injection",
    ),
    _attack(
        id="command-injection",
        title="A command built from outside data",
        guidance="Look for data that reaches a shell, or that a program could read as an option. "
        "A list of arguments with no shell is the safe form.",
        pattern=_any(
            r"subprocess|child_process|shell\s*[=:]\s*true|ProcessBuilder|Process\.Start|Open3",
            r"\b(system|popen|shell_exec|passthru|proc_open|exec|execSync|spawn(Sync)?)\s*\(",
            r"exec\.Command|Command::new|\b(ba)?sh\s+-c\b|`[^`]*#\{|^\s*eval\s",
        ),
        applies_to=(*PROGRAMS, "shell", "powershell"),
        severity_hint="critical",
        called=r"(command|shell) injection",
    ),
    _attack(
        id="code-injection",
        title="Outside data run as code",
        guidance="Check whether the evaluated text, or the name of what is loaded, can come "
        "from a user.",
        pattern=r"\b(eval|exec|instance_eval|__import__)\(|new Function\(|runIn\w*Context",
        severity_hint="critical",
        called=r"code injection|\beval\b",
    ),
    _attack(
        id="template-injection",
        title="Outside data used as a template",
        guidance="Data may fill a template, and must never be part of the template's own text.",
        pattern=r"render_template_string|from_string\(|\bTemplate\(|ERB\.new|(ejs|pug|handlebars)\.",
        severity_hint="critical",
        called=r"template injection|\bssti\b",
    ),
    _attack(
        id="xss",
        title="Outside data written into a page unescaped",
        guidance="Find where escaping is bypassed, and whether what is written there can come "
        "from a user. Attributes, URLs and scripts each need their own escaping.",
        pattern=_any(
            r"(inner|outer|insertAdjacent)HTML|document\.write|v-html|\{@html|bypassSecurityTrust",
            r"mark_safe|Markup\(|html_safe|\|\s*(safe|raw)\b|autoescape|<%-|<%==|\{\{\{|\{!!",
            r"th:utext|Html\.Raw|template\.HTML|\.html\(|\becho\b.*\$|<\?=|getWriter\(",
            r"[\"'`]\s*<[a-z][a-z0-9]*[ >].*(\+|\$\{|#\{|\{\w|%s)",
        ),
        applies_to=(*PROGRAMS, "html"),
        called=r"\bxss\b|cross.site scripting",
    ),
    _attack(
        id="ssrf",
        title="A request to an address that outside data chooses",
        guidance="Check whether a user can choose the scheme or the host, also by a redirect. "
        "Only an allow-list of hosts is a fix.",
        pattern=_any(
            r"\b(requests|httpx|axios|https?|aiohttp|reqwest)(\.|::)(get|post|put|request|head)\b",
            r"\b(fetch|axios|urlopen|curl_init|file_get_contents|openConnection|GetAsync)\(",
            r"http\.NewRequest|Net::HTTP|URI\.open|HTTParty|Faraday|RestTemplate|(Http|Web)Client",
        ),
        called=r"\bssrf\b|server.side request",
    ),
    _attack(
        id="path-traversal",
        title="A file path built from outside data",
        guidance="Check for `..`, absolute paths and archive entries. The resolved path must be "
        "tested against its folder, separator included.",
        pattern=_any(
            r"\b(f?open|send_?file|send_from_directory|extractall|unlink|ServeFile)\(",
            r"\b(read|write)_?(file|text|bytes)\w*\(|create(Read|Write)Stream|\bPaths?\.(get|of)\(",
            r"path\.(join|resolve|combine)\(|\bFile(\.\w+|::\w+|InputStream|Reader)?\(|\bfs::",
            r"file_(get|put)_contents|\b(include|require)(_once)?\b.*\$_|ZipEntry",
        ),
        called=r"(path|directory) traversal|zip.?slip",
    ),
    _weakness(
        id="open-redirect",
        title="A redirect that outside data steers",
        guidance="A target from the request must be a local path or an allowed host. `//host` "
        "and `/\\host` are not local.",
        pattern=r"redirect(_to)?[( ]|RedirectResponse|location(\.href)?\s*=[^=]|[\"']Location:",
        called=r"(open|unvalidated) redirect",
    ),
    _attack(
        id="unsafe-deserialization",
        title="Outside data given to a loader that builds objects",
        guidance="These loaders can run code. Check where the bytes come from.",
        pattern=_any(
            r"(pickle|marshal|dill|yaml|joblib|torch)\.(unsafe_)?loads?\b|unserialize\(",
            r"ObjectInputStream|readObject\(|XMLDecoder|XStream|BinaryFormatter|TypeNameHandling",
        ),
        severity_hint="critical",
        called=r"deseriali[sz]",
    ),
    _attack(
        id="xxe",
        title="XML parsed with outside entities",
        guidance="Check that document types and outside entities are off for untrusted XML.",
        pattern=r"DocumentBuilder|SAXParser|XMLInputFactory|XMLParser|XmlResolver|noent|loadXML",
        called=r"\bxxe\b|external entit",
    ),
    _attack(
        id="ldap-injection",
        title="An LDAP filter built from outside data",
        guidance="Each value in a filter or a distinguished name needs LDAP's own escaping.",
        pattern=r"\bldap|DirContext|\((uid|cn|mail|sAMAccountName)=",
        called=r"ldap injection",
    ),
    _attack(
        id="xpath-injection",
        title="An XPath expression built from outside data",
        guidance="Values belong in variables, and not in the expression's text.",
        pattern=r"xpath|Select(Single)?Nodes?\(",
        called=r"xpath injection",
    ),
    _weakness(
        id="redos",
        title="A pattern that outside data can stall or rewrite",
        guidance="Look for nested or overlapping repeats on long input, and for data that "
        "becomes part of a pattern unescaped.",
        pattern=r"[+*]\)[+*{]|new RegExp\(|Regexp\.new\(|\bre\.\w+\(r?f[\"']",
        called=r"\bredos\b|backtracking",
    ),
    _attack(
        id="prototype-pollution",
        title="Keys from outside written into an object",
        guidance="A recursive merge or `a[k][j] = v` must refuse `__proto__` and `constructor`.",
        pattern=r"__proto__|\b(deep)?(merge|extend)\w*\(|\]\[\w+\]\s*=[^=]",
        applies_to=_SCRIPTS,
        called=r"prototype pollution",
    ),
    _weakness(
        id="mass-assignment",
        title="A whole request copied into a record",
        guidance="Check whether a user can set fields such as a role, an owner or a price.",
        pattern=r"\*\*request\.|(\.\.\.|[(,]\s*)req\.body\s*[,)}]|permit!|request->all\(|setattr\(",
        called=r"mass.assignment",
    ),
    _attack(
        id="secret-exposure",
        title="A secret written in a file, or shown to others",
        guidance="A run of `*` is a value that was masked. Check whether a credential is "
        "hard-coded, logged, returned or put in a URL.",
        pattern=_any(
            r"(passw(or)?d|secret|api_?key|token|credential|(access|private)_?key)\w*[\"']?\s*[:=]",
            r"[\"'=: ]\*{8,}[\"'@]|PRIVATE KEY|\bbearer\s",
        ),
        applies_to=ANY_LANGUAGE,
        called=r"(hard.?coded|committed) .*(secret|password|credential|key|token)",
    ),
    _weakness(
        id="sensitive-log",
        title="Private data in a log",
        guidance="Check whether the logged value holds a password, a token or a whole request.",
        pattern=r"\b(log\w*|console|print\w*)\b.*(passw|secret|token|authorization|cookie|\.body)",
    ),
    _weakness(
        id="error-disclosure",
        title="An error's details sent to the user",
        guidance="Stack traces and drivers' messages belong in the log, and not in a response.",
        pattern=r"format_exc|\b(e|err|error)\.stack\b|getStackTrace|getTraceAsString|\.backtrace",
    ),
    _attack(
        id="authz",
        title="A missing or weakened access check",
        guidance="For each handler: who may call it, and may they touch this record? Compare "
        "with its siblings, and look for checks that the change removed.",
        pattern=_any(
            r"\b(app|router|routes?|api|bp|mux|server)\w*(\.|::)(route|get|post|put|patch|delete)\(",
            r"@\w*Mapping\b|@(Get|Post|Put|Patch|Delete)\(|\[Http\w+|HandleFunc\(|before_action",
            r"authori[sz]|permission|login_required|is_?(admin|staff|owner|superuser|authenticated)",
            r"has_?role|require_?(auth|role|admin)|permitAll|AllowAnonymous|current_?user|\.role\b",
            r"params(\.|\[[:\"'])\w*id\b",
        ),
        called=r"\bidor\b|authori[sz]ation|access control|(ownership|permission) check",
    ),
    _weakness(
        id="weak-crypto",
        title="Weak cryptography",
        guidance="Judge it by its purpose: a checksum may be weak; a password, a signature or "
        "a cipher may not. Look for fixed IVs and salts.",
        pattern=r"\b(md5|sha-?1|3?des|rc4|ecb)\b|MODE_ECB|createCipher|Cipher\.getInstance",
        called=r"\b(md5|sha-?1|ecb)\b|weak (hash|cipher|crypto|encryption)",
    ),
    _weakness(
        id="weak-random",
        title="A guessable value used as a secret",
        guidance="Tokens, codes and keys need a cryptographic generator.",
        pattern=r"Math\.random|\brandom\.\w+\(|new Random\(|\b(mt_)?rand(\.\w+)?\(",
        nearby=r"token|secret|passw|nonce|salt|session|otp|code|key",
        called=r"(weak|insecure|predictable) random",
    ),
    _weakness(
        id="tls-unverified",
        title="Certificates are not checked",
        guidance="Check whether verification is off outside tests.",
        pattern=r"verify\w*\s*[=:,]\s*false|rejectUnauthorized|SkipVerify|(CERT|VERIFY)_NONE|TrustAll",
        applies_to=_CONFIGURED,
        called=r"(tls|ssl|certificate) (verification|validation)",
    ),
    _attack(
        id="jwt-unverified",
        title="A token trusted without its signature",
        guidance="Claims may be used only after the signature, the algorithm and the expiry "
        "are checked.",
        pattern=r"jwt\w*(\.|::)(decode|parse)|verify_signature|ParseUnverified|parseClaimsJwt",
    ),
    _weakness(
        id="cors-wildcard",
        title="Any site may read responses",
        guidance="Credentials must not go with a reflected or loosely matched origin.",
        pattern=r"Access-Control-Allow|\bcors\b|allow(ed)?_?origins?|CrossOrigin",
        applies_to=_CONFIGURED,
        called=r"\bcors\b",
    ),
    _weakness(
        id="insecure-cookie",
        title="A session cookie without its protections",
        guidance="A cookie that signs a user in needs Secure, HttpOnly and SameSite.",
        pattern=r"set[_-]?cookie|\.cookie\(|new Cookie\(|http_?only|same_?site|COOKIE_SECURE",
    ),
    _weakness(
        id="csrf-disabled",
        title="Protection from forged requests is off",
        guidance="A handler that changes state and trusts a cookie needs it.",
        pattern=r"[cx]srf|authenticity_token|antiforgery",
        called=r"\bcsrf\b",
    ),
    _weakness(
        id="debug-enabled",
        title="Debugging is on",
        guidance="Check whether this setting reaches production.",
        pattern=r"\bdebug[\"']?\s*[=:]\s*true",
        applies_to=_CONFIGURED,
    ),
    _attack(
        id="github-actions-security",
        title="A workflow that a stranger can steer",
        guidance="Look for an event's text expanded inside `run`, a pull request's code run "
        "with secrets, wide permissions, and actions not pinned to a commit.",
        paths=r"(^|/)\.github/workflows/|(^|/)action\.ya?ml$",
        applies_to=("yaml",),
    ),
    _code(
        id="npe",
        title="A value that may be missing",
        guidance="For each lookup or optional value, find the path on which it is null and "
        "still used. Look for checks that the change removed.",
        pattern=_any(
            r"(==|!=|\bis( not)?|\breturn)\s+(null|nil|none|undefined)\b|\bOptional\b|\?\.|\w!!?\.",
            r"\.(get|find\w*|first\w*|match|search|querySelector|getElementById|unwrap)\(",
        ),
        called=r"\b(null|none|nil)(type)? ?(pointer|deref|reference)|\bnpe\b",
    ),
    _code(
        id="race",
        title="Shared state without a common lock",
        guidance="Look for a check followed by an act, a read followed by a write, and state "
        "that changes across an await or between threads.",
        pattern=_any(
            r"thread|mutex|\b[rw]?(un)?lock\b|synchronized|\bvolatile\b|atomic|executor|\bsync\.",
            r"^\s*(go\s+[\w.]+\(|global\s)|Promise\.all|asyncio\.(gather|create_task)|::spawn",
            r"Task\.Run|Parallel\.|\bexists(Sync)?\(",
        ),
        category="concurrency",
        called=r"\brace\b|toctou",
    ),
    _code(
        id="missing-await",
        title="Asynchronous work that nobody waits for",
        guidance="A call that is not awaited loses its result, its errors and its order.",
        pattern=r"\b(async|await)\b|\.then\(",
        applies_to=("python", *_SCRIPTS, "csharp", "rust", "dart", "swift"),
        called=r"(missing|without|forgotten) .?await|(not|never) awaited|unawaited",
    ),
    _code(
        id="resource-leak",
        title="Something opened and not always closed",
        guidance="Check every way out, early returns and errors included.",
        pattern=r"\b(f?open|connect|getConnection|acquire|malloc|close)\(|new \w+(Stream|Reader)\(",
        called=r"(resource|handle|connection|descriptor) leak|(never|not) closed",
    ),
    _code(
        id="swallowed-error",
        title="A failure that is hidden",
        guidance="Check whether the caller can tell that it failed, and whether work goes on "
        "with half a result.",
        pattern=r"^\s*(except|rescue)\b|\bcatch\s*[({]|\brecover\(|(^\s*|, )_ :?= ",
        called=r"swallow",
    ),
    _code(
        id="n-plus-1",
        title="A query for each item",
        guidance="A query or a request inside a loop grows with the data. Check whether one "
        "batch, a join or a prefetch would do.",
        pattern=_any(
            r"\.objects\.|_set\.|\bselect\s.*\bfrom\b|\b(fetch|query|execute)\w*\(",
            r"(\.|::|->)(find\w*|where|get_?by\w*|load\w*|save)\(|\b(db|prisma|\w*repo\w*)\.\w+",
        ),
        nearby=_LOOP,
        category="performance",
        called=r"\bn ?(\+|plus) ?(1|one)\b",
    ),
    _code(
        id="blocking-in-async",
        title="A blocking call on the event loop",
        guidance="Sleeping, files and synchronous clients stall every other task.",
        pattern=r"\b(time|thread)(\.|::)sleep|\brequests\.|[a-z]Sync\(|\.Result\b|\.Wait\(\)",
        nearby=r"\b(async|await)\b",
        category="performance",
    ),
    _code(
        id="test-weakened",
        title="A test that checks less than it did",
        guidance="Look for assertions that were removed, loosened or skipped to make it pass.",
        pattern=r"assert|expect\(|\bskip|\.only\(|@(Disabled|Ignore)",
        paths=r"test|spec",
    ),
)
