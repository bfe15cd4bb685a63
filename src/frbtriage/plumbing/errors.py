"""The errors that users are meant to read."""

from importlib.util import find_spec


class InputError(ValueError):
    """A file or value cannot be used. The message names the cause and, where there is one, the remedy."""


class UsageError(InputError):
    """The call itself is wrong, whatever the files hold. The command exits with status 2."""


def require_extra(extra: str, *modules: str) -> None:
    """Say what to install when any of an extra's modules is missing."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise UsageError(
            f"this needs {', '.join(missing)}, from the '{extra}' extra: "
            f'run pip install ".[{extra}]" in the frbtriage checkout'
        )
