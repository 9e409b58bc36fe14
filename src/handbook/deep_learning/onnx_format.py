"""Write a dense ReLU network as an ONNX file, and run such a file in NumPy.

The file is a protocol buffer: nested messages of numbered fields, each an integer or a run of bytes.
"""

from collections import defaultdict
from typing import Any

import numpy as np
from torch import nn

# The numbers of the fields, from the standard's onnx.proto.
_SCHEMA = {
    "model": {"ir_version": 1, "graph": 7, "opset_import": 8},
    "opset": {"version": 2},
    "graph": {"node": 1, "name": 2, "initializer": 5, "input": 11, "output": 12},
    "node": {"input": 1, "output": 2, "op_type": 4},
    "tensor": {"dims": 1, "data_type": 2, "name": 8, "raw_data": 9},
    "value": {"name": 1, "type": 2},
    "type": {"tensor_type": 1},
    "tensor_type": {"elem_type": 1, "shape": 2},
    "shape": {"dim": 1},
    "dim": {"dim_value": 1, "dim_param": 2},
}
_FLOAT = 1
_OPERATORS: dict[bytes, Any] = {b"Gemm": lambda a, b, c: a @ b + c, b"Relu": lambda a: np.maximum(a, 0)}


def export(model: nn.Sequential) -> bytes:
    nodes, tensors, arrays = [], [], []
    for index, layer in enumerate(model):
        operator = {nn.Linear: "Gemm", nn.ReLU: "Relu"}[type(layer)]
        named = {f"{name}{index}": each.detach().numpy().T.astype("<f4") for name, each in layer.named_parameters()}
        nodes.append(_write("node", input=[f"x{index}", *named], output=f"x{index + 1}", op_type=operator))
        for name, array in named.items():
            tensors.append(_write("tensor", dims=[*array.shape], data_type=_FLOAT, name=name, raw_data=array.tobytes()))
            arrays.append(array)
    ends = {"input": _matrix("x0", len(arrays[0])), "output": _matrix(f"x{len(model)}", len(arrays[-1]))}
    graph = _write("graph", node=nodes, name="network", initializer=tensors, **ends)
    return _write("model", ir_version=8, graph=graph, opset_import=_write("opset", version=13))


def run(file: bytes, x: np.ndarray) -> np.ndarray:
    graph = _read("graph", *_read("model", file)["graph"])
    known = {_read("value", *graph["input"])["name"][0]: x}
    for tensor in (_read("tensor", each) for each in graph["initializer"]):
        known[tensor["name"][0]] = np.frombuffer(tensor["raw_data"][0], "<f4").reshape(tensor["dims"])
    for node in (_read("node", each) for each in graph["node"]):
        known[node["output"][0]] = _OPERATORS[node["op_type"][0]](*(known[name] for name in node["input"]))
    return known[_read("value", *graph["output"])["name"][0]]


def _matrix(name: str, columns: int) -> bytes:
    shape = _write("shape", dim=[_write("dim", dim_param="rows"), _write("dim", dim_value=columns)])
    return _write(
        "value", name=name, type=_write("type", tensor_type=_write("tensor_type", elem_type=_FLOAT, shape=shape))
    )


def _write(message: str, /, **fields: Any) -> bytes:
    written = b""
    for name, values in fields.items():
        key = _SCHEMA[message][name] << 3
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                written += _varint(key) + _varint(value)
            else:
                content = value.encode() if isinstance(value, str) else value
                written += _varint(key | 2) + _varint(len(content)) + content
    return written


def _read(message: str, content: bytes, /) -> dict[str, list[Any]]:
    fields, position = defaultdict[int, list[Any]](list), 0
    while position < len(content):
        key, position = _read_varint(content, position)
        value, position = _read_varint(content, position)
        fields[key >> 3].append(content[position : position + value] if key & 2 else value)
        position += value if key & 2 else 0
    return {name: fields[field] for name, field in _SCHEMA[message].items()}


def _varint(value: int) -> bytes:
    """Seven bits in each byte, lowest first. The eighth bit says that more follow."""
    return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + _varint(value // 128)


def _read_varint(content: bytes, position: int) -> tuple[int, int]:
    if content[position] < 128:
        return content[position], position + 1
    rest, end = _read_varint(content, position + 1)
    return content[position] - 128 + 128 * rest, end
