"""The errors that a user can mend. Each message is one line, with the cause and the cure."""


class LitstackError(Exception):
    """Base of the errors below. The command line prints these without a traceback."""


class ConfigError(LitstackError, ValueError):
    """An option is out of range, or doesn't fit the cluster."""


class InputError(LitstackError, ValueError):
    """A file, query or sketch can't be used."""


class ModelError(LitstackError):
    """A model can't be had or loaded."""


class WorkspaceError(LitstackError):
    """A workspace is missing, busy, too new, or lacks a stage."""
