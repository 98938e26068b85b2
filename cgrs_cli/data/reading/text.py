"""Opening a plain or compressed file, and reading it as blocks of whole lines."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, Any

import numpy as np

from cgrs_cli.data import limits
from cgrs_cli.errors import CgrsError

DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, NotImplementedError)
_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, rb"BZh\d": bz2.open, b"\xfd7zXZ": lzma.open}
_OTHER_KINDS = {
    b"\xd0\xcf\x11\xe0": "is a spreadsheet workbook; save the sheet as CSV",
    rb"(?s).{257}ustar *\0|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd": "needs unpacking first",
    rb"ARROW1|SQLite format 3|\x93NUMPY|\x80[\2-\5]": "is not text or Parquet; save it as either",
}
"""By how a file starts: what unpacks it, or why it is refused."""
HEAD_CHARACTERS = 1 << 15
BLOCK_CHARACTERS = 1 << 21
_SEPARATOR_NOTE = re.compile(r"\Asep=.$", re.MULTILINE)
"""A first line that is meant for Excel."""


@dataclass(frozen=True)
class Block:
    first_line: int
    lines: int
    data: bytes
    """UTF-8, with every line ended by one line feed."""


@dataclass(frozen=True)
class Source:
    path: Path
    limit: int
    usual_names: tuple[str, ...] = ()
    """Patterns that pick the file out of a zip archive of several."""
    encoding: str = "utf-8"
    encoding_fix: str = (
        "save the file as UTF-8, or set dataset.encoding (Windows saves cp1252, and utf-16 as "
        "'Unicode text'; old MovieLens titles are latin-1)"
    )

    def fault(self, line: int, problem: str) -> CgrsError:
        return CgrsError(f"{self.path}, line {line}: {problem}")

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """The unpacked bytes."""
        limits.check_size(self.path, self.path.stat().st_size, self.limit)
        try:
            with ExitStack() as stack:
                file: Any = stack.enter_context(self.path.open("rb"))
                start = file.peek(8)
                if unpack := next((f for at, f in _UNPACKERS.items() if re.match(at, start)), None):
                    file = stack.enter_context(unpack(file))
                elif start.startswith(b"PK\x03\x04"):
                    archive = stack.enter_context(zipfile.ZipFile(file))
                    file = stack.enter_context(archive.open(self._member(archive)))
                for signature, problem in _OTHER_KINDS.items():
                    if re.match(signature, file.peek(512)):
                        raise CgrsError(f"{self.path} {problem}")
                yield file
        except PermissionError as error:
            raise CgrsError(f"{self.path} cannot be read: {error.strerror}") from None
        except (*DAMAGE, lzma.LZMAError, OSError, UnicodeDecodeError) as error:
            raise CgrsError(f"{self.path} is damaged or cut short: {error}") from None

    def starts_with(self, signature: bytes) -> bool:
        with self.open() as file:
            return file.read(len(signature)) == signature

    def blocks(self, skip_lines: int = 0) -> Generator[Block, None, None]:
        """The text, cut between rows. The first block is small, for a look at the layout."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        line, size = 1, HEAD_CHARACTERS
        with self.open() as file, io.TextIOWrapper(file, encoding, "surrogateescape") as stream:
            try:
                while line <= skip_lines and stream.readline(limits.LINE_CHARACTERS):
                    line += 1
                while text := stream.read(size):
                    limits.check_size(f"{self.path}, unpacked,", file.tell(), self.limit)
                    block = self._block(line, text + self._rest_of_row(stream, text, line))
                    yield block
                    line, size = line + block.lines, BLOCK_CHARACTERS
            except UnicodeError:
                raise self._not_text(line) from None

    def _rest_of_row(self, stream: IO[str], text: str, line: int) -> str:
        """Up to the next line end that is not within quotes, or near it if a quote is stray."""
        quotes, room = text.count('"') if '"' in text else 0, limits.LINE_CHARACTERS
        parts: list[str] = []
        while room > 0 and (part := stream.readline(limits.LINE_CHARACTERS)):
            if len(part) == limits.LINE_CHARACTERS:
                line += "".join([text, *parts]).count("\n")
                raise self.fault(line, f"it is longer than the limit of {len(part):,} characters")
            parts.append(part)
            quotes, room = quotes + part.count('"'), room - len(part)
            if quotes % 2 == 0:
                break
        return "".join(parts)

    def _block(self, line: int, text: str) -> Block:
        if line == 1:
            text = _SEPARATOR_NOTE.sub("", text)
        if "\0" in text:
            raise self._not_text(line + text.count("\n", 0, text.index("\0")))
        try:
            data = (text if text.endswith("\n") else text + "\n").encode()
        except UnicodeEncodeError as error:
            raise self._not_text(line + text.count("\n", 0, error.start)) from None
        return Block(line, int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n"))), data)

    def _not_text(self, line: int) -> CgrsError:
        return self.fault(line, f"this is not {self.encoding} text; {self.encoding_fix}")

    def _member(self, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
        files = {
            PurePosixPath(member.filename.lower()): member
            for member in archive.infolist()
            if not member.is_dir() and not PurePosixPath(member.filename).name.startswith(".")
        }
        if any(name.name in ("workbook.xml", "content.xml") for name in files):
            raise CgrsError(f"{self.path} is a spreadsheet workbook; save the sheet as CSV")
        usual = [name for name in files if any(map(name.match, self.usual_names))] or list(files)
        if len(usual) != 1:
            raise CgrsError(
                f"{self.path} holds {len(files)} files; unzip it and name the one to read"
            )
        member = files[usual[0]]
        if member.flag_bits & 1:
            raise CgrsError(f"{self.path} needs a password; unzip it and name the file to read")
        limits.check_size(f"{self.path}, unpacked,", member.file_size, self.limit)
        return member
