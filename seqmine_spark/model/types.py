"""Arrow's many types as the few that both engines share, under the names that Spark gives them."""

from typing import Any

import pyarrow as pa

# Each type's name in messages, and in the schema that Spark stores in Parquet.
_NAMES = {
    pa.bool_(): ("boolean", "boolean"),
    pa.int8(): ("tinyint", "byte"),
    pa.int16(): ("smallint", "short"),
    pa.int32(): ("int", "integer"),
    pa.int64(): ("bigint", "long"),
    pa.float32(): ("float", "float"),
    pa.float64(): ("double", "double"),
    pa.string(): ("string", "string"),
    pa.binary(): ("binary", "binary"),
    pa.date32(): ("date", "date"),
    pa.duration("us"): ("interval", "interval day to second"),
}
_STAND_INS = {
    "uint8": pa.int16(),
    "uint16": pa.int32(),
    "uint32": pa.int64(),
    "uint64": pa.decimal128(20, 0),
    "halffloat": pa.float32(),
    "date64[ms]": pa.date32(),
    **dict.fromkeys(("null", "large_string", "string_view"), pa.string()),
    **dict.fromkeys(("large_binary", "binary_view"), pa.binary()),
}


def canonical(kind: pa.DataType) -> pa.DataType:
    """The type without its layout in memory. Every value fits it."""
    if pa.types.is_dictionary(kind):
        return canonical(kind.value_type)
    if isinstance(kind, pa.BaseExtensionType):
        return canonical(kind.storage_type)
    if is_list(kind):
        return pa.list_(canonical(kind.value_type))
    if pa.types.is_timestamp(kind) and kind.unit != "ns":
        return pa.timestamp("us", kind.tz)
    if pa.types.is_fixed_size_binary(kind):
        return pa.binary()
    return _STAND_INS.get(str(kind), kind)


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def is_atomic(kind: pa.DataType) -> bool:
    return not pa.types.is_nested(kind)


def innermost(kind: pa.DataType) -> tuple[pa.DataType, int]:
    """The type inside all the lists, and how many those are."""
    depth = 0
    while is_list(kind):
        kind, depth = kind.value_type, depth + 1
    return kind, depth


def type_name(kind: pa.DataType) -> str:
    if is_list(kind):
        return f"array<{type_name(kind.value_type)}>"
    if pa.types.is_timestamp(kind):
        return "timestamp" if kind.tz else "timestamp_ntz"
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return _NAMES[kind][0] if kind in _NAMES else str(kind).partition("<")[0]


def spark_type(kind: pa.DataType) -> Any:
    """The type as Spark writes it in JSON."""
    if is_list(kind):
        return {"type": "array", "elementType": spark_type(kind.value_type), "containsNull": True}
    return _NAMES[kind][1] if kind in _NAMES else type_name(kind)
