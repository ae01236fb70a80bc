"""The ways in which a request fails. None of them means "no findings"."""

from sergeant_lsp.core.errors import SergeantError


class ModelFailure(SergeantError):
    """Its message is one line, fit for a report: it never holds the key."""

    ends_mission = False
    """Whether further requests to this model would fail too, so that none is worth making."""


class Overflow(ModelFailure):
    """The prompt did not fit. `Channel.room` is smaller from now on: split and ask again."""

    def __init__(self, message: str, window: int | None = None) -> None:
        super().__init__(message)
        self.window = window
        """The real window in tokens, if the server named it."""


class CutOff(ModelFailure):
    def __init__(self, message: str, partial: str = "") -> None:
        super().__init__(message)
        self.partial = partial
        """What arrived of the reply."""


class Empty(ModelFailure):
    pass


class Refused(ModelFailure):
    """The model, or a filter before it, declined to answer."""


class NotJson(ModelFailure):
    pass


class OffSchema(ModelFailure):
    """JSON, but not an object with the fields that the schema requires at its top, such as `{}`."""


class TimedOut(ModelFailure):
    pass


class ServerError(ModelFailure):
    """Any other error that the server reported, after the retries that were worth making."""


class Unreachable(ModelFailure):
    ends_mission = True


class Unauthorised(ModelFailure):
    """The key is missing or wrong, or its quota is spent."""

    ends_mission = True


class BudgetSpent(ModelFailure):
    ends_mission = True
