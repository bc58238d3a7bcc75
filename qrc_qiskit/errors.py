"""The exceptions for a user's mistakes. Any other exception is a fault of this package."""


class InputError(ValueError):
    """An argument, a setting or a file cannot be used. The message names the cause.

    The ``qrc`` command prints it as one line. Every other ``ValueError`` keeps its traceback.
    """


class LimitError(InputError):
    """The request makes sense, but it lies past a stated limit of size or time."""


class MissingColumnError(InputError):
    """A file has no column of the name or at the position that was asked for."""
