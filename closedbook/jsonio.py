"""JSON in and out, including what Python writes and strict parsers refuse (NaN, lone surrogates)."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import orjson

from closedbook.paths import replacing


def loads(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return json.loads(data.decode("utf-8-sig"))


def dumps(value: Any) -> bytes:
    """One line of JSON, with its line end."""
    try:
        return orjson.dumps(value, _plain, orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY)
    except orjson.JSONEncodeError:
        return json.dumps(value, default=_plain).encode() + b"\n"


def pretty(value: Any) -> bytes:
    return (
        json.dumps(value, indent=2, ensure_ascii=False, default=_plain).encode(errors="backslashreplace")
        + b"\n"
    )


def _plain(value: Any) -> Any:
    """What JSON has no form for. `str` alone would shorten a long array and hide the text in bytes."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else str(value)


def read_lines(path: Path) -> Iterator[Any]:
    """The records of a JSON Lines file that we wrote ourselves."""
    with path.open("rb") as file:
        yield from map(loads, file)


def write_json(path: Path, value: Any) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(pretty(value))


def fingerprint(value: Any) -> str:
    """A SHA-256 that names a JSON-like value."""
    return hashlib.sha256(dumps(value)).hexdigest()


def key_of(*texts: str) -> int:
    """A stable 64-bit name for some texts."""
    content = "\0".join(texts).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(content, digest_size=8).digest())
