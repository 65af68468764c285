"""The errors that a user can act on. Each message names the thing, the cause and the remedy."""


class HeocrError(Exception):
    """The base of this project's errors. `exit_code` is the command line's exit status."""

    exit_code = 1


class InputError(HeocrError):
    """A file, folder or setting cannot be used as it is."""

    exit_code = 2


class NewerFormatError(InputError):
    """A record was written by a later release."""


class BusyError(InputError):
    """Another command is working in the folder."""


class ToolError(HeocrError):
    """An outside program is missing or failed."""

    exit_code = 3


class ServiceError(HeocrError):
    """A web service cannot be reached, or did not give what was asked."""

    exit_code = 4


class RightsError(HeocrError):
    """The stated rights do not allow the download."""

    exit_code = 5


class DamagedPagesError(HeocrError):
    """The work is finished, except for some pages that could not be opened."""

    exit_code = 6


class NoImprovementError(HeocrError):
    """Training ran to its end, but nothing beat the base, so there is no model."""

    exit_code = 7
