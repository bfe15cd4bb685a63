"""One alert as a POST that chat services and programs both accept."""

import json
from dataclasses import dataclass
from http.client import HTTPException
from urllib import request
from urllib.error import HTTPError
from urllib.parse import urlsplit

from frbtriage import __version__
from frbtriage.alerts.wording import headline
from frbtriage.core.rows import Row
from frbtriage.plumbing.errors import UsageError

TIMEOUT_S = 10.0
_WORTH_RETRYING = (408, 425, 429)  # besides the server's own faults, from 500 on
_LONGEST_WAIT_S = 6 * 3600  # whatever the server asks for
_MOST_CHARACTERS = 1900  # Discord refuses a message of 2000


@dataclass(frozen=True)
class Failure:
    """Why a post did not arrive. A `refusal` will not be mended by trying again; `wait_s` is the server's wish."""

    cause: str
    refusal: bool = False
    wait_s: float = 0.0


def check_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
    except ValueError:
        usable = False
    if not usable or not url.isascii() or " " in url:
        raise UsageError("expected a webhook such as https://HOST/PATH, with no user name, spaces or accents in it")


def body(record: Row) -> Row:
    """Slack and Mattermost show `text`, and Discord `content`.

    The line of the log goes under `burst`, since they give `type`, `priority` and `flags` meanings of their own.
    """
    # They would take <...>, [...](...) or @name in a file's name for a command.
    text = headline(record).translate(str.maketrans("<>@[]", "_____"))[:_MOST_CHARACTERS]
    return {"text": text, "content": text, "id": record["id"], "burst": record}


class _NoRedirects(request.HTTPRedirectHandler):
    """Following one would turn the POST into a GET, and lose the burst without a word."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def post(url: str, record: Row) -> Failure | None:
    """Post one line of the log, once. No failure names the address, which often holds a secret."""
    headers = {
        "Content-Type": "application/json",
        "User-Agent": f"frbtriage/{__version__}",
        "Idempotency-Key": record["id"],
    }
    message = request.Request(url, json.dumps(body(record)).encode(), headers)
    try:
        request.build_opener(_NoRedirects).open(message, timeout=TIMEOUT_S).close()
    except HTTPError as error:
        error.close()
        refusal = error.code < 500 and error.code not in _WORTH_RETRYING
        return Failure(f"the server answered {error.code}", refusal, _wait_s(error.headers.get("Retry-After", "0")))
    except (OSError, HTTPException, ValueError) as error:
        return Failure(str(getattr(error, "reason", error)) or type(error).__name__)
    return None


def _wait_s(retry_after: str) -> float:
    from urllib3 import Retry, exceptions

    try:
        return min(Retry().parse_retry_after(retry_after), _LONGEST_WAIT_S)
    except exceptions.InvalidHeader:
        return 0.0
