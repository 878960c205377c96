"""The error that reaches users as a message instead of a traceback."""


class UserError(ValueError):
    """A problem that the user can fix. The message names the cause and, if it can, the fix."""
