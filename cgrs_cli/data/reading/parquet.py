"""Reading a Parquet file, or a folder of them, into the same columns that its CSV would give."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from uuid import UUID

import pyarrow as pa

from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import ColumnError, Wanted
from cgrs_cli.data.reading.table import Table
from cgrs_cli.data.reading.text import Source
from cgrs_cli.data.sources import files_of
from cgrs_cli.errors import CgrsError


def read_parquet(source: Source, wanted: Wanted) -> Table:
    try:
        with _opened(source) as (schema, parts, read):
            _check_limits(source, parts)
            places = wanted.by_name(schema.names)
            fields = {role: schema.field(at) for role, at in places.items()}
            if nested := [f.name for f in fields.values() if pa.types.is_nested(f.type)]:
                raise ColumnError(f"{nested[0]!r} holds several values; save one rating a row")
            table = read(columns=[field.name for field in fields.values()])
        table.validate(full=True)
        columns = {
            role: table[field.name] if role == "time" else as_coded_text(table[field.name])
            for role, field in fields.items()
        }
    except ColumnError as error:
        raise CgrsError(f"{source.path}: {error}") from None
    except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
        raise CgrsError(f"{source.path} cannot be read as Parquet: {error}") from None
    form = f"a folder of {len(parts):,} Parquet file(s)" if source.path.is_dir() else "Parquet"
    times = [at for at, kind in enumerate(schema.types) if pa.types.is_temporal(kind)]
    return Table(source.path, form, schema.names, places, len(schema), columns, timelike=times)


@contextmanager
def _opened(source: Source) -> Iterator[tuple[pa.Schema, list[Any], Any]]:
    """The schema, each file's metadata, and the function that reads columns."""
    if not source.path.is_dir():
        from pyarrow.parquet import ParquetFile

        with source.open() as file:
            parquet = ParquetFile(file)
            yield parquet.schema_arrow, [parquet.metadata], parquet.read
        return
    from pyarrow import dataset

    files = files_of(source.path)
    # A folder's name, such as user=007, gives a column. It is kept as text, as in any other file.
    folders = files[0].relative_to(source.path).parent.parts
    keys = pa.schema({name.partition("=")[0]: pa.string() for name in folders if "=" in name})
    whole = dataset.dataset(
        list(map(str, files)),
        partitioning=dataset.partitioning(keys, flavor="hive"),
        partition_base_dir=str(source.path),
    )
    yield whole.schema, [part.metadata for part in whole.get_fragments()], whole.to_table


def _check_limits(source: Source, parts: list[Any]) -> None:
    groups = [part.row_group(at) for part in parts for at in range(part.num_row_groups)]
    size = sum(group.total_byte_size for group in groups)
    limits.check_size(f"{source.path}, unpacked,", size, source.limit)
    if sum(group.num_rows for group in groups) > limits.PARQUET_ROWS:
        raise CgrsError(f"{source.path} is past the limit of {limits.PARQUET_ROWS:,} rows")


def as_coded_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Values as text, with a null as an empty cell and a whole number without its '.0'."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    values, kind = coded.dictionary, column.type
    if kind == pa.binary(16):
        values = pa.array([raw and str(UUID(bytes=raw)) for raw in values.to_pylist()], pa.string())
    elif pa.types.is_floating(kind) or pa.types.is_boolean(kind) or pa.types.is_decimal(kind):
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.int64())
    texts = values.cast(pa.string())
    texts = texts.fill_null("") if texts.null_count else texts
    return pa.chunked_array([pa.DictionaryArray.from_arrays(coded.indices, texts)])
