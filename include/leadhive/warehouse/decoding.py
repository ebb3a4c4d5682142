"""Has Thrift's C extension decode the server's answers, which PyHive does value by value in Python."""

from functools import cache
from typing import Any

from thrift.protocol.TBinaryProtocol import TBinaryProtocolAccelerated


def decode_in_c(connection: Any) -> None:
    protocol = TBinaryProtocolAccelerated(connection._transport)
    if decode := protocol._fast_decode:
        protocol._fast_decode = lambda answer, source, _: decode(answer, source, _struct(answer.__class__))
        connection.client._iprot = protocol


@cache
def _struct(kind: Any) -> list[Any]:
    """PyHive's generated code describes a struct as a tuple, where today's extension wants a list."""
    return [kind, _converted(kind.thrift_spec)]


def _converted(spec: Any) -> Any:
    if not isinstance(spec, tuple):
        return spec
    return _struct(spec[0]) if spec and isinstance(spec[0], type) else tuple(map(_converted, spec))
