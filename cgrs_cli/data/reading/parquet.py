"""Reading a Parquet file into the same columns that its CSV would give."""

from contextlib import suppress

import pyarrow as pa

from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import ColumnError, Wanted
from cgrs_cli.data.reading.table import Table
from cgrs_cli.data.reading.text import Source
from cgrs_cli.errors import CgrsError


def read_parquet(source: Source, wanted: Wanted) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        with source.open() as file:
            parquet = ParquetFile(file)
            about, header = parquet.metadata, parquet.schema_arrow.names
            size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
            limits.check_size(f"{source.path}, unpacked,", size, source.limit)
            if about.num_rows > limits.PARQUET_ROWS:
                raise CgrsError(f"{source.path} is past the limit of {limits.PARQUET_ROWS:,} rows")
            names = {role: header[at] for role, at in wanted.by_name(header).items()}
            table = parquet.read(list(names.values()))
        columns = {
            role: table[name] if role == "time" else _coded(table[name])
            for role, name in names.items()
        }
    except (ColumnError, pa.ArrowException, OSError) as error:
        raise CgrsError(f"{source.path}: {error}") from None
    return Table(source.path, columns, names, lines=[])


def _coded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Values as text, with a null as an empty cell and a whole number without its '.0'."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    values = coded.dictionary
    if pa.types.is_floating(values.type) or pa.types.is_boolean(values.type):
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.int64())
    texts = values.cast(pa.string()).fill_null("")
    return pa.chunked_array([pa.DictionaryArray.from_arrays(coded.indices, texts)])
