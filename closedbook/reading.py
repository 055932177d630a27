"""From sources to batches of documents."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from closedbook.document import MAX_ROW_BYTES, Document, Row, UnreadableRow, column, join, text_parts
from closedbook.errors import ClosedbookError
from closedbook.formats.base import TOO_LARGE, Chunk, Unreadable
from closedbook.jsonio import dumps
from closedbook.sources import Data, Source, open_sources


class Piece(NamedTuple):
    source: int
    file: str
    chunk: Chunk


@dataclass
class Task:
    """The unit of work: a slice of one large file, or many small files."""

    pieces: list[Piece] = field(default_factory=list)
    stored_bytes: int = 0


@dataclass(frozen=True)
class Reader:
    """Sources, and which of a row's fields are its text (see `text_parts`)."""

    sources: Sequence[Source]
    fields: Sequence[str] = ()
    whole_row: bool = False

    @property
    def size(self) -> int | None:
        return sum(source.size or 0 for source in self.sources) or None

    def tasks(self, size: int) -> Iterator[Task]:
        """Always the same split for the same input, which is what lets a job resume."""
        task, filled = Task(), 0
        for index, source in enumerate(self.sources):
            for chunk, stored in source.chunks(size):
                task.pieces.append(Piece(index, source.name, chunk))
                task.stored_bytes += stored
                filled += chunk.size + 256
                if filled >= size * 0.7:
                    yield task
                    task, filled = Task(), 0
        if task.pieces:
            yield task

    def rows(self) -> Iterator[Document | Row]:
        """Each document, and a record for each row that cannot be read."""
        for task in self.tasks(2**18):
            for piece in task.pieces:
                documents, unreadable = parse(piece, self.fields, self.whole_row)
                yield from documents
                yield from (unreadable_record(piece.file, number, bad) for number, bad in unreadable)

    def documents(self) -> Iterator[Document]:
        return (row for row in self.rows() if isinstance(row, Document))


def unreadable_record(file: str, number: int, bad: Unreadable) -> Row:
    where = {"id": f"{file}:{number}", "file": file, "line": number}
    return where | {"step": "read", "reason": "unreadable"} | bad._asdict()


def parse(
    piece: Piece, fields: Sequence[str], whole_row: bool
) -> tuple[list[Document], list[tuple[int, Unreadable]]]:
    """The documents of a piece, and its unreadable rows by number."""
    documents, unreadable = [], []
    for number, row in piece.chunk.rows():
        if isinstance(row, Unreadable):
            unreadable.append((number, row))
            continue
        try:
            parts = text_parts(row, fields, whole_row)
        except UnreadableRow as error:
            unreadable.append((number, Unreadable(str(error), _spelling(row))))
            continue
        text = join(parts)
        if len(text) > MAX_ROW_BYTES:
            raise ClosedbookError(f"Cannot read {piece.file}: row {number}: {TOO_LARGE}.")
        given = column(row, "id")
        name = f"{piece.file}:{number}" if given is None or given == "" else str(given)
        documents.append(Document(name, text, row, parts, piece.file, number, piece.source << 40 | number))
    return documents, unreadable


def _spelling(row: Row) -> str:
    try:
        return dumps(row).decode()
    except RecursionError:
        return ""


def read_rows(data: Data) -> Iterator[Row]:
    """Every row of a small input, such as an eval set or a results table. A bad row is an error."""
    return (row for source in open_sources(data) for _, row in numbered_rows(source))


def numbered_rows(source: Source) -> Iterator[tuple[int, Row]]:
    for chunk, _ in source.chunks(2**20):
        for number, row in chunk.rows():
            if isinstance(row, Unreadable):
                raise ClosedbookError(f"Cannot read {source.name}, line {number}: {row.cause}.")
            yield number, row
