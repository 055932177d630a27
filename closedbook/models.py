"""What every pretrained model shares: how a failure to load reads, and what names it in a cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from closedbook.errors import ClosedbookError


@contextmanager
def loading(name: str, cure: str = "Or name a local folder.") -> Iterator[None]:
    try:
        yield
    except ClosedbookError:
        raise
    except Exception as error:  # each library has errors of its own
        cause = (str(error).strip() or type(error).__name__).splitlines()[0].rstrip(".")
        raise ClosedbookError(
            f"The model {name} did not load: {cause}. Check its name and the connection. {cure}"
        ) from error


def folder_stamp(name: str) -> list[tuple[str, int, int]]:
    """Empty for a Hub name. A local folder may be trained anew under the same name."""
    files = sorted(path for path in Path(name).rglob("*") if path.is_file())
    return [(str(file.relative_to(name)), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
