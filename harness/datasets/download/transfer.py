"""Downloads one file over HTTP: with progress, retries, resume and a checksum."""

import re
import time
from pathlib import Path

import requests

from harness import files
from harness.errors import HarnessError
from harness.progress_bar import progress_bar
from harness.version import VERSION

RETRY_SECONDS = (0.2, 1.0, 4.0)
"""The pauses after attempts that gained nothing. One that got further starts them afresh."""
_TIMEOUT_SECONDS = (10, 60)
_DIGESTS = {32: "md5", 40: "sha1", 64: "sha256", 128: "sha512"}
_PASSING_TROUBLE = (requests.ConnectionError, requests.Timeout, requests.exceptions.ChunkedEncodingError)


class Unreachable(HarnessError):
    """The server cannot be reached or keeps failing, so other files are not worth trying."""


def shown(url: str) -> str:
    """Without a mirror's password."""
    return re.sub(r"//[^/]*@", "//", url)


def download(url: str, path: Path, limit: int, checksum: str = "") -> None:
    """Continue the file at `path` until it is whole. It stays there if the server is lost."""
    was_begun = path.exists()
    _transfer(url, path, limit)
    if not _matches(path, checksum):
        path.unlink()
        if not was_begun:
            raise HarnessError(f"{shown(url)} does not have its published checksum {checksum}.")
        download(url, path, limit, checksum)  # the part from before may be of an older file


def _transfer(url: str, path: Path, limit: int) -> None:
    furthest, pauses = _size(path), iter(RETRY_SECONDS)
    while True:
        try:
            # Where the server states no end, only asking for more shows whether it broke off.
            if _attempt(url, path, limit) or _size(path) <= furthest:
                return
            furthest = _size(path)
            continue
        except _PASSING_TROUBLE as error:
            cause = "the connection broke off" if _size(path) else "no connection"
            cause = "its certificate is not trusted" if isinstance(error, requests.exceptions.SSLError) else cause
        except requests.HTTPError as error:
            assert error.response is not None
            cause = f"HTTP {error.response.status_code} {error.response.reason}"
            if error.response.status_code < 500 and error.response.status_code not in (408, 429):
                raise HarnessError(f"{shown(url)} gives {cause}.") from None
        except requests.RequestException as error:
            raise HarnessError(f"{shown(url)} cannot be downloaded ({type(error).__name__}).") from None
        if _size(path) > furthest:
            furthest, pauses = _size(path), iter(RETRY_SECONDS)
        if (pause := next(pauses, None)) is None:
            raise Unreachable(f"{shown(url)} cannot be downloaded: {cause}.")
        time.sleep(pause)


def _attempt(url: str, path: Path, limit: int) -> bool:
    """True if the file is surely whole."""
    done = _size(path)
    headers = {"User-Agent": f"tracking-harness/{VERSION}", "Accept-Encoding": "identity"}
    headers |= {"Range": f"bytes={done}-"} if done else {}
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS) as response:
        if done and response.status_code == 416:  # nothing lies beyond what is here
            return True
        response.raise_for_status()
        if not response.headers.get("Content-Range", "").startswith(f"bytes {done}-"):
            done = 0
        length = response.headers.get("Content-Length", "")
        total = done + int(length) if length.isdigit() else None
        name = shown(url).rpartition("/")[2][-30:]
        with path.open("ab" if done else "wb") as file, progress_bar(name, total, in_bytes=True) as show:
            for chunk in response.iter_content(2**16):
                if max(total or 0, file.tell() + len(chunk)) > limit:
                    break
                file.write(chunk)
                show(file.tell())
            else:
                return total is not None or "Transfer-Encoding" in response.headers
    path.unlink()
    raise HarnessError(f"{shown(url)} is over the limit of {limit >> 20:,} MB.")


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _matches(path: Path, checksum: str) -> bool:
    """Descriptions do not name their digest, so its length does."""
    return not checksum or files.digest(path, _DIGESTS.get(len(checksum), "sha256")) == checksum.lower()
