"""Row groups of Parquet files, as tasks on either engine read them."""

import contextlib
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from seqmine_spark.complaints import CHECK_FORMAT
from seqmine_spark.errors import InputError
from seqmine_spark.executors.source import ROWS_IN_A_TABLE
from seqmine_spark.model.types import canonical

HAS_PAGE_CHECKSUMS = int(pa.__version__.partition(".")[0]) >= 15


class RowGroup(NamedTuple):
    path: Path
    number: int
    total: int
    content: pa.Buffer | None = None
    """The whole file, unless it is on a mounted file system."""

    @staticmethod
    def all_of(path: Path, file: pq.ParquetFile, content: pa.Buffer | None = None) -> list["RowGroup"]:
        return [RowGroup(path, number, file.num_row_groups, content) for number in range(file.num_row_groups)]

    def batches(self, fields: Sequence[pa.Field]) -> Iterator[pa.RecordBatch]:
        """In one layout, however the file stores them. Text stays dictionary-coded."""
        if self.content is None:
            self._check_sums()
        names, types = [field.name for field in fields], [as_read(field.type) for field in fields]
        texts = [name for name, kind in zip(names, types, strict=True) if pa.types.is_dictionary(kind)]
        with open_parquet(self.path if self.content is None else self.content, texts) as file:
            for batch in file.iter_batches(ROWS_IN_A_TABLE, [self.number], names, use_threads=False):
                yield pa.record_batch(
                    [batch[n].cast(kind) for n, kind in zip(names, types, strict=True)], names
                )

    def _check_sums(self) -> None:
        """Hadoop keeps a CRC of every 512 bytes beside its files. Each row group checks a share."""
        if not (beside := self.path.with_name(f".{self.path.name}.crc")).exists():
            return
        words = np.fromfile(beside, ">u4")
        size, sums = int(words[1]), words[2:]
        first, past = (len(sums) * number // self.total for number in (self.number, self.number + 1))
        with self.path.open("rb") as file:
            file.seek(first * size)
            if any(zlib.crc32(file.read(size)) != expected for expected in sums[first:past].tolist()):
                raise OSError(f"it does not match its checksums in {beside.name}")


def as_read(kind: pa.DataType) -> pa.DataType:
    return pa.dictionary(pa.int32(), pa.string()) if canonical(kind) == pa.string() else canonical(kind)


def open_parquet(file: Path | pa.Buffer, as_codes: list[str] | None = None) -> pq.ParquetFile:
    return pq.ParquetFile(
        file,
        read_dictionary=as_codes,
        coerce_int96_timestamp_unit="us",
        buffer_size=1 << 20,
        pre_buffer=False,
        **{"page_checksum_verification": True} if HAS_PAGE_CHECKSUMS else {},
    )


@contextlib.contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """A fault of the file is the user's to mend. One of the file system may pass, and stays what it is."""
    try:
        yield
    except PermissionError:
        raise InputError(f"Cannot read {path}: Permission denied. Check its permissions.") from None
    except (OSError, pa.ArrowException, UnicodeError) as failure:
        if getattr(failure, "errno", None) or isinstance(failure, MemoryError):
            raise
        complaint = " ".join(str(failure).split())[:300].rstrip(".")
        raise InputError(f"Cannot read {path}: {complaint}. {CHECK_FORMAT}") from None
