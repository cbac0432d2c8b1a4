"""Writes files with pyarrow, DuckDB and fastavro, and compares what they read with what Tranche made of those files."""
import base64
import collections
import datetime as dt
import json
import math
import os
import random
import re
import sys
import uuid
from decimal import Decimal

import duckdb
import fastavro
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

Ticks = collections.namedtuple("Ticks", "nanos zoned")
EPOCH, UTC = dt.datetime(1970, 1, 1), dt.timezone.utc
DB = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
DB.execute("SET TimeZone = 'UTC'")

LINE = pa.struct([("sku", pa.string()), ("price", pa.decimal128(20, 11)), ("days", pa.list_(pa.date32()))])
# Each column has its type in Arrow and in Avro, and its values.
COLUMNS = {
    "text": (pa.string(), "string", ["", " a ", "Zürich \U0001f600", "x\0y", "NULL", "y" * 300]),
    "small": (pa.int32(), "int", [0, -2**31, 2**31 - 1]),
    "large": (pa.int64(), "long", [0, -2**63, 2**63 - 1, 2**53 + 1]),
    "flag": (pa.bool_(), "boolean", [True, False]),
    "single": (pa.float32(), "float", [1.100000023841858, -0.0, math.inf, math.nan]),
    "double": (pa.float64(), "double", [0.1, 5e-324, 1.7976931348623157e308, -math.inf, math.nan]),
    "cents": (pa.decimal128(9, 2), {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2},
              [Decimal(v) for v in ("0.00", "-0.01", "9999999.99", "-1.28", "1.28")]),
    "money": (pa.decimal128(18, 4), {"type": "fixed", "name": "M", "size": 8, "logicalType": "decimal", "precision": 18, "scale": 4},
              [Decimal(v) for v in ("-99999999999999.9999", "12.5000")]),
    "wide": (pa.decimal128(38, 18), {"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 18},
             [Decimal(v) for v in ("9" * 20 + "." + "9" * 18, "-" + "9" * 20 + "." + "9" * 18, "-9.223372036854775808", "1E-18")]),
    "day": (pa.date32(), {"type": "int", "logicalType": "date"}, [dt.date(1, 1, 1), dt.date(1969, 12, 31), dt.date(9999, 12, 31)]),
    "instant": (pa.timestamp("us", "UTC"), {"type": "long", "logicalType": "timestamp-micros"},
                [dt.datetime(1969, 12, 31, 23, 59, 59, 999999, UTC), dt.datetime(9999, 12, 31, tzinfo=UTC)]),
    "clock": (pa.timestamp("ms"), {"type": "long", "logicalType": "local-timestamp-millis"},
              [dt.datetime(2026, 3, 29, 2, 30, 0, 1000), dt.datetime(1900, 1, 1)]),
    "hour": (pa.time64("us"), {"type": "long", "logicalType": "time-micros"}, [dt.time(0), dt.time(23, 59, 59, 999999)]),
    "blob": (pa.binary(), "bytes", [b"", b"\0\xff"]),
    "numbers": (pa.list_(pa.list_(pa.int64())), {"type": "array", "items": ["null", {"type": "array", "items": ["null", "long"]}]},
                [[], [[]], [None], [[None]], [[1, None], None, [], [2]]]),
    "lines": (pa.list_(LINE), {"type": "array", "items": ["null", {"type": "record", "name": "shop.Line", "fields": [
        {"name": "sku", "type": ["null", "string"]},
        {"name": "price", "type": [{"type": "bytes", "logicalType": "decimal", "precision": 20, "scale": 11}, "null"]},
        {"name": "days", "type": ["null", {"type": "array", "items": {"type": "int", "logicalType": "date"}}]}]}]},
        [[], [None, {"sku": None, "price": None, "days": None}, {"sku": "a", "price": Decimal("-1.00000000001"), "days": [dt.date(2026, 1, 2)]}]]),
    "first": (LINE, "shop.Line", [{"sku": None, "price": None, "days": []}, {"sku": "b", "price": Decimal("2.5"), "days": None}]),
    "labels": (pa.map_(pa.string(), pa.int64()), {"type": "map", "values": ["null", "long"]}, [{}, {"b": None, "a b": 1}]),
}


def make(folder, count):
    choose = random.Random(1).choice
    rows = [{name: choose(values + [None]) for name, (_, _, values) in COLUMNS.items()} for _ in range(int(count))]
    table = pa.Table.from_pylist(rows, pa.schema([(name, column[0]) for name, column in COLUMNS.items()]))
    os.chdir(folder)
    for codec in "none", "snappy", "gzip", "brotli", "zstd", "lz4":
        pq.write_table(table, f"pyarrow-{codec}.parquet", compression=codec, row_group_size=len(rows) // 3, data_page_size=200, write_batch_size=7)
    pq.write_table(table, "pyarrow-v2.parquet", data_page_version="2.0", use_dictionary=False, store_decimal_as_integer=True, write_page_checksum=True,
                   column_encoding={"text": "DELTA_BYTE_ARRAY", "blob": "DELTA_LENGTH_BYTE_ARRAY", "large": "DELTA_BINARY_PACKED", "double": "BYTE_STREAM_SPLIT"})
    pq.write_table(table, "pyarrow-spark.parquet", flavor="spark", version="1.0", use_compliant_nested_type=False, store_schema=False)
    pq.write_table(table.slice(0, 0), "pyarrow-empty.parquet")
    pq.write_table(pa.table({
        "unsigned": pa.array([2**64 - 1, 0], pa.uint64()), "word": pa.array([2**32 - 1, None], pa.uint32()), "tiny": pa.array([255, 0], pa.uint8()),
        "nanos": pa.array([-1, 2**62 + 1], pa.timestamp("ns", "UTC")), "huge": pa.array([Decimal("-" + "9" * 70 + ".123456"), None], pa.decimal256(76, 6)),
        "nothing": pa.nulls(2), "code": pa.array([b"ab", None], pa.binary(2)), "key": pa.array([uuid.UUID(int=2**127 + 5).bytes, None], pa.uuid()),
    }), "pyarrow-rare.parquet")
    for version, codec in ("V1", "snappy"), ("V2", "zstd"):
        DB.execute(f"COPY (FROM 'pyarrow-none.parquet') TO 'duckdb-{version}.parquet' (PARQUET_VERSION {version}, COMPRESSION {codec})")
    schema = {"type": "record", "name": "Row", "fields": [{"name": name, "type": ["null", column[1]]} for name, column in COLUMNS.items()]}
    for codec in "null", "deflate", "snappy", "zstandard", "bzip2":
        with open(f"fastavro-{codec}.avro", "wb") as file:
            fastavro.writer(file, schema, rows, codec=codec, sync_interval=2000)
    with open("fastavro-rare.avro", "wb") as file:
        fastavro.writer(file, {"type": "record", "name": "Node", "namespace": "a.b", "fields": [
            {"name": "side", "type": {"type": "enum", "name": "Side", "symbols": ["BUY", "SELL"]}},
            {"name": "either", "type": ["null", "Side", {"type": "string", "logicalType": "uuid"}]},
            {"name": "amount", "type": ["int", "double"]},
            {"name": "next", "type": ["null", "Node"]}]}, [
            {"side": "BUY", "either": "SELL", "amount": 0.5, "next": {"side": "SELL", "either": None, "amount": 2.5, "next": None}},
            {"side": "SELL", "either": uuid.UUID(int=7), "amount": 1.5, "next": None}])


def from_arrow(value):
    """Python's own types do not reach all the years that a file may hold."""
    kind = value.type
    if not value.is_valid:
        return None
    if pa.types.is_timestamp(kind):
        return Ticks(value.value * {"ms": 10**6, "us": 1000, "ns": 1}[kind.unit], kind.tz is not None)
    if pa.types.is_map(kind):
        return {str(entry[0].as_py()): from_arrow(entry[1]) for entry in value.values}
    if pa.types.is_list(kind):
        return [from_arrow(item) for item in value.values]
    if pa.types.is_struct(kind):
        return {field.name: from_arrow(value[i]) for i, field in enumerate(kind)}
    return value.as_py()


def rows_of(table):
    return [{name: from_arrow(table.column(name)[i]) for name in table.column_names} for i in range(len(table))]


def check_statistics(file):
    """Readers pass over row groups by these, so a wrong one would hide rows."""
    for group in range(file.num_row_groups):
        table, about = file.read_row_group(group), file.metadata.row_group(group)
        for chunk in map(about.column, range(about.num_columns)):
            if chunk.path_in_schema not in table.column_names:
                continue
            column, figures = table.column(chunk.path_in_schema), chunk.statistics
            assert figures.null_count == column.null_count, chunk
            if pa.types.is_timestamp(column.type):
                assert not figures.has_min_max or [figures.min_raw, figures.max_raw] == list(pc.min_max(column.cast("int64")).as_py().values()), chunk
            elif figures.has_min_max:
                values = column.drop_null().to_pylist()
                assert all(v == v for v in values) and (figures.min, figures.max) == (min(values), max(values)), chunk
            else:
                assert not pa.types.is_integer(column.type) and not pa.types.is_decimal(column.type) or column.null_count == len(column), chunk


def with_pyarrow(path):
    file = pq.ParquetFile(path, coerce_int96_timestamp_unit="us", page_checksum_verification=True)
    rows = rows_of(file.read())
    if file.metadata.created_by.startswith("tranche"):
        check_statistics(file)
    elif path.endswith("/int96_from_spark.parquet"):
        # Spark was given this, as the sample's notes say. pyarrow's arithmetic overflows, into another year.
        rows[5]["a"] = ticks("290000-12-30T23:00:00")
    return rows


def with_duckdb(path):
    return rows_of(DB.read_parquet(path).to_arrow_table())


def with_fastavro(path):
    with open(path, "rb") as file:
        return list(fastavro.reader(file))


def as_json(path):
    with open(path, newline="\n") as file:
        return [json.loads(line, parse_float=Decimal, parse_int=Decimal) for line in file]


def ticks(value):
    if isinstance(value, dt.datetime):
        return Ticks((value.replace(tzinfo=None) - EPOCH) // dt.timedelta(microseconds=1) * 1000, value.tzinfo is not None)
    if isinstance(value, str):  # The calendar repeats every 400 years.
        year, rest, fraction, zone = re.fullmatch(r"(\d+)([^.Z]+)\.?(\d*)(Z?)", value).groups()
        cycles, year = divmod(int(year) - 2000, 400)
        whole = ticks(dt.datetime.fromisoformat(f"{2000 + year}{rest}")).nanos + cycles * 146097 * 86400 * 10**9
        return Ticks(whole + int(fraction.ljust(9, "0")), zone == "Z")
    return value


def same(want, got, spelt):
    """With spelt, got is from JSON. Otherwise it must have the type of want, if Tranche has such a type."""
    if want is None or got is None:
        return want is got
    if isinstance(want, (Ticks, dt.datetime)):
        return isinstance(got, str) == spelt and ticks(want) == ticks(got)
    if isinstance(want, dict):
        return isinstance(got, dict) and want.keys() == got.keys() and all(same(want[key], got[key], spelt) for key in want)
    if isinstance(want, list):
        return isinstance(got, list) and len(want) == len(got) and all(same(a, b, spelt) for a, b in zip(want, got))
    if isinstance(want, dt.time):
        return want == dt.time.fromisoformat(got)
    if isinstance(want, uuid.UUID) or spelt and isinstance(want, dt.date):
        return str(want) == got
    if isinstance(want, float):
        return (spelt or isinstance(got, float)) and repr(want) == repr(float(got))
    if spelt and isinstance(want, bytes):
        return want == base64.b64decode(got)
    return want == got and (type(want) is type(got) or type(want) is int and type(got) is Decimal)


def compare(*pairs):
    """Each pair is a counterpart's file, and the reader and file of what Tranche made of it. It prints the differences."""
    read = {}
    for pair in pairs:
        source, reader, made = pair.split("|")
        if source not in read:
            read[source] = (with_fastavro if source.endswith(".avro") else with_pyarrow)(source)
        want, got = read[source], globals()[reader](made)
        if len(want) != len(got):
            print(f"{made} {reader}: {len(got)} rows of {len(want)}")
        wrong = [(i, name) for i, (a, b) in enumerate(zip(want, got)) for name in a | b if not same(a[name], b[name], reader == "as_json")]
        for i, name in wrong[:3]:
            print(f"{made} {reader}, row {i + 1}, {name}: {got[i][name]!r} is not {want[i][name]!r}")
    print("compared", len(pairs))


def large(source, made):
    """Prints whether a file has the rows of its source, and the sizes of its row groups."""
    file = pq.ParquetFile(made)
    check_statistics(file)
    print(file.read().to_pylist() == DB.read_parquet(made).to_arrow_table().to_pylist() == as_json(source),
          [file.metadata.row_group(i).num_rows for i in range(file.num_row_groups)])


def trades(csv, *made):
    """Prints the rows of each file, and how many of those the CSV file has in the same place."""
    DB.execute("CREATE TABLE want AS FROM read_csv(?, types = {price: 'DECIMAL(12,2)'})", [csv])
    for path in made:
        got = pa.Table.from_pylist(with_fastavro(path)) if path.endswith(".avro") else pq.read_table(path)
        DB.register("got", got)
        print(len(got), DB.execute("SELECT count(*) FROM want a POSITIONAL JOIN got b WHERE " +
                                   " AND ".join(f"a.{name} = b.{name}" for name in got.column_names)).fetchall()[0][0], got.num_columns)


globals()[sys.argv[1]](*sys.argv[2:])
