"""Every bound on work. They count steps and sizes, never time, so that results repeat."""

# What users bring. docs/limits.md states these.
MAX_FILE_BYTES = 4_000_000
MAX_INPUT_BYTES = 100_000_000
"""Of a patch, a baseline, a submitted review or a mission's request."""
MAX_PIPE_WAIT_SECONDS = 2
MAX_REPLY_BYTES = 32_000_000
MAX_EVIDENCE_BYTES = 200_000_000
MAX_FRAGMENT_LINES = 1_000_000
MAX_DOWNLOAD_BYTES = 200_000_000
MAX_SUITE_DEPTH = 100
MAX_CALL_DEPTH = 6_000
RECURSION_LIMIT = 36_000

# Files
MINIFIED_LINE_LENGTH = 2_000
WRAPPED_LINE_LENGTH = 400
MAX_THOROUGH_CLOSURES = 40
HEADER_BYTES = 8_000

# Syntax errors
MAX_REPAIRS = 4
MAX_REPAIR_TRIES = 10
MAX_REPAIR_LINES = 40

# Values
MAX_TAINTS = 16
MAX_PATHS_OF_A_PARAMETER = 2
MAX_ACCESS_PATH = 4
MAX_OBJECT_DEPTH = 5
MAX_SEARCH_DEPTH = 12
MAX_FIELDS = 48
MAX_SUMMARY_SIZE = 60
MAX_KEPT_FIELDS = 5
MAX_ALTERNATIVES = 4
MAX_DULL_STRING = 12
MAX_STRING = 2_000
MAX_INTEGER = 2**62
MAX_TRACE_STEPS = 24
MAX_CHECKS = 8

# Calls
MAX_INLINE_DEPTH = 8
MAX_INLINED_BYTES = 30_000
MAX_INLINED_BYTES_WITHOUT_SINK = 5_000
MAX_DULL_CLOSURE_BYTES = 300
MAX_WRAPPER_BYTES = 1_500
MAX_SUMMARY_SINKS = 48
MAX_SUMMARY_EFFECTS = 16
MAX_TEMPLATES = 16
MAX_IMPLEMENTATIONS = 6
MAX_CANDIDATE_TYPES = 200
MAX_STORED_FUNCTIONS = 16
MAX_CYCLE_ROUNDS = 2

# Loops
MAX_UNROLLED_ITEMS = 4
MAX_COUNTED_PASSES = 10
MAX_LOOP_PASSES = 3
MAX_REPEATED_LOOPS = 200

# Memory and processes
MAX_UNUSED_ANSWERS = 400
MAX_PARSED_BYTES_LIVE = 800_000
MAX_PARSED_BYTES_BETWEEN_STEPS = 150_000
MAX_PARSED_BYTES = 12_000_000
MAX_CACHE_BYTES = 1_000_000_000
MAX_FILES_NAMING_A_FUNCTION = 20
MIN_FILES_TO_FORK = 4
MAX_NOTED_FILES = 1_000
TABLES_FOR_EACH_EXCHANGE = 8
FILES_FOR_EACH_WORKER = 40

# Changes
HUNK_CONTEXT_LINES = 3
MAX_DIFF_COMPARISONS = 4_000_000
MIN_RENAME_SIMILARITY = 0.5
MAX_RENAME_PAIRS = 250_000
MAX_ARGUMENT_CHARACTERS = 4_000
MAX_NAMESAKE_FILES = 20
MAX_CHURN_COMMITS = 200
CHURN_DAYS = 90
AGENT_EDIT_HOURS = 24

# GitHub
MAX_GITHUB_PAGES = 100
MAX_GITHUB_REDIRECTS = 5
MAX_GITHUB_RETRIES = 2
MAX_GITHUB_WAIT_SECONDS = 10
MAX_SINGLE_DOWNLOADS = 25
MAX_CONTEXT_DOWNLOADS = 200
MAX_COMMENT_CHARACTERS = 600

# Secrets: how far to look around a candidate, which keeps the scan linear on very long lines.
SECRET_CONTEXT_BYTES = 200
SECRET_ASSIGNMENT_BYTES = 4_000

# The editor
MAX_UNMARKED_ENTRIES = 20_000
MAX_SWEPT_FILES = 30_000
MAX_SWEPT_IN_PROCESS = 500
MAX_COMPARED_IN_PROCESS = 100
MAX_COMPARED_AFRESH = 4
MAX_ANSWERS_AT_REST = 10_000
MAX_FUNCTIONS_BEFORE_ANSWER = 300
MAX_CAUSES_BEFORE_ANSWER = 8
MAX_RELISTED_PATHS = 200
MAX_KEPT_MISSIONS = 20

# Workflows: nesting, and how many lines that do not parse are left out in order to read the rest.
MAX_YAML_DEPTH = 64
MAX_YAML_REPAIRS = 8
MAX_SCRIPT_BYTES = 21_000

MAX_SEARCHED_SIBLINGS = 24
"""The files of a Java package that are read to find a class that has no file of its own."""

MAX_PATTERN_PLACES = 300
"""A regular expression with more characters than this is not searched for backtracking."""

MAX_ALIAS_STEPS = 8
"""Imports, aliases and wrappers that are followed from a route to its router or handler."""
MAX_GUARD_DEPTH = 4
"""Variables and calls that a guard may be nested in."""
MAX_HELPERS_OF_HANDLER = 12
"""The first calls in a handler that are looked into for a guard."""
MAX_RECENT_HANDLERS = 512
"""Handlers that are closures, whose reading is kept from one edit to the next."""
MAX_MOUNTINGS = 16
"""Ways from a route up through the routers that it is mounted on."""
MAX_CHOSEN_FUNCTIONS = 64
"""The functions that are followed from a call of one that was looked up by a built name."""

MAX_FILES_FOR_A_NAME = 60
"""Callers of a name as common as `get` are sought only where its class or module is named too."""

# Evidence from outside
MAX_EVIDENCE_CHARACTERS = 400
"""Of a test's or a tool's message."""
