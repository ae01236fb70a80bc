"""Words for what the system refused."""


def cause_of(error: OSError) -> str:
    """Unlike other errors' messages, it can quote no code."""
    why = error.strerror or type(error).__name__
    return f"{error.filename}: {why}" if error.filename else why
