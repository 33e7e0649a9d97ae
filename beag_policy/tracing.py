"""Turning a function of numpy arrays into an ONNX graph, by calling it once on stand-ins.

Features are written once, in numpy, and this is how they get into `policy.onnx`. torch's exporter
would do the same, but importing it takes as long as a fifth of a whole run. The first axis of an
input counts robots, so a traced function reshapes with -1 there, and never asks for its length.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.lib.mixins import NDArrayOperatorsMixin
from onnx import helper, numpy_helper

from beag_policy.runtime import open_session

OPSET, IR_VERSION = 17, 8

_OPERATORS: dict[np.ufunc, str] = {
    np.absolute: "Abs",
    np.add: "Add",
    np.arctan: "Atan",
    np.cos: "Cos",
    np.divide: "Div",
    np.log: "Log",
    np.matmul: "MatMul",
    np.maximum: "Max",
    np.minimum: "Min",
    np.multiply: "Mul",
    np.negative: "Neg",
    np.power: "Pow",
    np.rint: "Round",
    np.sign: "Sign",
    np.sin: "Sin",
    np.sqrt: "Sqrt",
    np.subtract: "Sub",
    np.tanh: "Tanh",
}


class _Traced(NDArrayOperatorsMixin):
    """Stands for an array, and adds a node to `graph` for whatever is done to it. The same is done
    to `example`, which keeps track of its shape and type."""

    def __init__(self, graph: onnx.GraphProto, name: str, example: np.ndarray) -> None:
        self.graph, self.name, self.example, self.shape = graph, name, example, example.shape

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any) -> Any:
        if method != "__call__" or ufunc not in _OPERATORS:
            return NotImplemented
        operands = tuple(one if isinstance(one, _Traced) else np.float32(one) for one in operands)
        return self.node(_OPERATORS[ufunc], operands, ufunc(*map(_example, operands)))

    def __array_function__(self, function: Any, types: Any, given: Any, named: Any) -> Any:
        if function is np.concatenate:
            parts, axis = given
            return self.node("Concat", parts, function(list(map(_example, parts)), axis), axis=axis)
        if function is np.take_along_axis:
            values, index, axis = given
            example = function(_example(values), _example(index), axis)
            return self.node("GatherElements", [values, index], example, axis=axis)
        return NotImplemented

    def __bool__(self) -> bool:
        raise TypeError("a graph cannot branch on its inputs")

    def __getitem__(self, index: Any) -> "_Traced":
        """With slices, None, an ellipsis, whole numbers and lists, each on an axis of its own."""
        index = index if isinstance(index, tuple) else (index,)
        taken = sum(part is not None and part is not Ellipsis for part in index)
        result, axis = self, 0
        for part in index:
            if part is Ellipsis:
                axis += len(self.shape) - taken
                continue
            example = result.example[(*[slice(None)] * axis, part)]
            if part is None:
                result = self.node("Unsqueeze", [result, [axis]], example)
            elif not isinstance(part, slice):
                result = self.node("Gather", [result, part], example, axis=axis)
            elif part != slice(None):
                start, stop, step = part.indices(result.shape[axis])
                result = self.node("Slice", [result, [start], [stop], [axis], [step]], example)
            axis += not isinstance(part, int)
        return result

    def clip(self, min: float | None = None, max: float | None = None) -> "_Traced":
        bounds = [None if bound is None else float(bound) for bound in (min, max)]
        return self.node("Clip", [self, *bounds], self.example)

    def sum(self, axis: int, keepdims: bool = False) -> "_Traced":
        example = self.example.sum(axis, keepdims=keepdims)
        return self.node("ReduceSum", [self, [axis]], example, keepdims=keepdims)

    def max(self, axis: int, keepdims: bool = False) -> "_Traced":
        example = self.example.max(axis, keepdims=keepdims)
        return self.node("ReduceMax", [self], example, axes=[axis], keepdims=keepdims)

    def min(self, axis: int, keepdims: bool = False) -> "_Traced":
        return -(-self).max(axis, keepdims)

    def argmax(self, axis: int) -> "_Traced":
        return self.node("ArgMax", [self], self.example.argmax(axis), axis=axis, keepdims=False)

    def reshape(self, *shape: int) -> "_Traced":
        return self.node("Reshape", [self, shape], self.example.reshape(shape))

    def transpose(self, *axes: int) -> "_Traced":
        return self.node("Transpose", [self], self.example.transpose(axes), perm=axes)

    def astype(self, dtype: type) -> "_Traced":
        example: np.ndarray = self.example.astype(dtype)
        return self.node("Cast", [self], example, to=_element_type(example))

    def node(self, operator: str, operands: Sequence[Any], example: Any, **named: Any) -> "_Traced":
        name = f"{operator}_{len(self.graph.node)}"
        inputs = [self._name_of(operand) for operand in operands]
        self.graph.node.append(helper.make_node(operator, inputs, [name], **named))
        return _Traced(self.graph, name, example)

    def _name_of(self, operand: Any) -> str:
        if isinstance(operand, _Traced):
            return operand.name
        if operand is None:
            return ""
        name = f"constant_{len(self.graph.initializer)}"
        self.graph.initializer.append(numpy_helper.from_array(single(operand), name))
        return name


def single(values: Any) -> np.ndarray:
    """As an array, with any real numbers in the networks' precision."""
    array = np.asarray(values)
    return array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array


def rows(table: np.ndarray, index: Any) -> Any:
    """`table[index]`, which numpy would not hand over to an index that is being traced."""
    if isinstance(index, _Traced):
        return index.node("Gather", [table, index], table[index.example])
    return table[index]


def trace(
    function: Callable[..., Sequence[Any]],
    examples: dict[str, np.ndarray],
    outputs: Sequence[str] = (),
    any_batch: bool = True,
) -> onnx.ModelProto:
    """`function` takes the `examples` in order. `outputs` names its results, if that matters."""
    graph = onnx.GraphProto(name="policy")

    def described(value: _Traced) -> onnx.ValueInfoProto:
        shape = ["robots", *value.shape[1:]] if any_batch else value.shape
        return helper.make_tensor_value_info(value.name, _element_type(value.example), shape)

    inputs = [_Traced(graph, name, single(example)) for name, example in examples.items()]
    with np.errstate(all="ignore"):  # only the shapes of the examples mean anything
        results = function(*inputs)
    graph.input.extend(map(described, inputs))
    for number, result in enumerate(results):
        name = outputs[number] if outputs else f"output_{number}"
        graph.node.append(helper.make_node("Identity", [result.name], [name]))
        graph.output.append(described(_Traced(graph, name, result.example)))
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)


class Compiled:
    """`function`, run by ONNX Runtime: one call for all its steps, with the GIL released."""

    def __init__(
        self, function: Callable[..., Sequence[Any]], *examples: np.ndarray, any_batch: bool = True
    ) -> None:
        named = {f"input_{number}": example for number, example in enumerate(examples)}
        model = trace(function, named, any_batch=any_batch)
        self._session, self._inputs = open_session(model.SerializeToString()), list(named)
        self._outputs = [output.name for output in model.graph.output]

    def __call__(self, *arrays: np.ndarray) -> list[np.ndarray]:
        inputs = {
            name: np.asarray(array, np.float32)
            for name, array in zip(self._inputs, arrays, strict=True)
        }
        results: list[np.ndarray] = self._session.run(self._outputs, inputs)
        return results


def _example(operand: Any) -> Any:
    return operand.example if isinstance(operand, _Traced) else operand


def _element_type(array: np.ndarray) -> int:
    return helper.np_dtype_to_tensor_dtype(array.dtype)
