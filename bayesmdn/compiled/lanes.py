"""A Numba type for one number from each of a group of rows, held in vector registers.

A formula on `Lanes` reads as if it were for one row, in either precision, and is vectorised
whatever loops surround it. Plain numbers mix with it, and a comparison gives ones and zeros.
A `Stack` is an array of `Lanes`: `stack[i]` reads or writes one, and `stack[i:]` is a view.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from bayesmdn._core.types import Array

# What compiled functions are annotated with; Numba's own types for them are below.
Lanes = Any
Stack = Any

GROUP_BYTES = 128  # several registers, so that each hides the others' latency

# No operation here lets LLVM reorder or fuse it. Numba optimises the code that it caches once
# more than the code of a first run, which would then round differently.


def group_size(dtype: type) -> int:
    """How many rows are worked at once."""
    return GROUP_BYTES // np.dtype(dtype).itemsize


def grouped(array: Array, dtype: type) -> Array:
    """(numbers, rows) to (groups, numbers, group size), filled out with the last row."""
    size, rows = group_size(dtype), array.shape[1]
    filled: Array = np.empty((len(array), rows + -rows % size), dtype)
    filled[:, :rows], filled[:, rows:] = array, array[:, -1:]
    return np.ascontiguousarray(filled.reshape(len(array), -1, size).swapaxes(0, 1))


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.bits = dtype, dtype.bitwidth
        self.fraction_bits = 23 if self.bits == 32 else 52
        self.bias = 127 if self.bits == 32 else 1023
        super().__init__(f"Lanes({dtype})")

    @property
    def vector(self) -> Any:
        element = ir.FloatType() if self.bits == 32 else ir.DoubleType()
        return ir.VectorType(element, 8 * GROUP_BYTES // self.bits)

    def integers(self, value: int) -> Any:
        count = self.vector.count
        return ir.Constant(ir.VectorType(ir.IntType(self.bits), count), [value] * count)

    def constant(self, value: float) -> Any:
        return ir.Constant(self.vector, [float(value)] * self.vector.count)

    def of(self, context: Any, builder: Any, value: Any, kind: Any) -> Any:
        """Lanes as they are, or a number in every lane."""
        if kind == self:
            return value
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), self.vector.count), None)
        number = context.cast(builder, value, kind, self.dtype)
        first = builder.insert_element(self.constant(0), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, zeros)

    def call(self, builder: Any, name: str, result: Any, *args: Any) -> Any:
        """One of LLVM's own functions."""
        signature = ir.FunctionType(result, [arg.type for arg in args])
        name = f"llvm.{name}.v{self.vector.count}f{self.bits}"
        function = get_or_insert_function(builder.module, signature, name)
        return builder.call(function, args)


class StackType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.lanes = LanesType(dtype)
        super().__init__(f"Stack({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, kind.vector)


@register_model(StackType)
class _StackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: StackType) -> None:
        super().__init__(manager, kind, kind.lanes.vector.as_pointer())


def _lanes_among(*kinds: Any) -> LanesType | None:
    return next((kind for kind in kinds if isinstance(kind, LanesType)), None)


def _lowering(emit: Callable[..., Any]) -> Callable[..., Any]:
    """`emit(builder, lanes type, *vectors)` as Numba's code generator."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = _lanes_among(*signature.args)
        assert lanes is not None
        vectors = [lanes.of(context, builder, *pair) for pair in zip(args, signature.args)]
        return emit(builder, lanes, *vectors)

    return lower


def _binary(emit: Callable[..., Any], *functions: Any) -> None:
    for function in functions:
        type_callable(function)(lambda context: lambda a, b: _lanes_among(a, b))
        for kinds in (LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType):
            lower_builtin(function, *kinds)(_lowering(emit))


def _unary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda context, x: (x(x), _lowering(emit)))


def _less(builder: Any, lanes: LanesType, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), lanes.constant(1), lanes.constant(0))


_binary(lambda b, _, x, y: b.fadd(x, y), operator.add, operator.iadd)
_binary(lambda b, _, x, y: b.fsub(x, y), operator.sub, operator.isub)
_binary(lambda b, _, x, y: b.fmul(x, y), operator.mul, operator.imul)
_binary(lambda b, _, x, y: b.fdiv(x, y), operator.truediv, operator.itruediv)
_binary(_less, operator.lt)
type_callable(operator.neg)(lambda context: lambda x: _lanes_among(x))
lower_builtin(operator.neg, LanesType)(_lowering(lambda b, _, x: b.fneg(x)))


def _multiply_add(builder: Any, lanes: LanesType, *terms: Any) -> Any:
    return lanes.call(builder, "fmuladd", lanes.vector, *terms)


@intrinsic
def multiply_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a × b + c, with one rounding where the processor can."""
    return _lanes_among(a, b, c)(a, b, c), _lowering(_multiply_add)  # type: ignore[misc]


@intrinsic
def maximum(context: Any, x: Any, least: Any) -> Any:
    """NaN where `x` is."""
    return x(x, least), _lowering(lambda b, _, x, y: b.select(b.fcmp_ordered("<", x, y), y, x))


@intrinsic
def minimum(context: Any, x: Any, most: Any) -> Any:
    """NaN where `x` is."""
    return x(x, most), _lowering(lambda b, _, x, y: b.select(b.fcmp_ordered(">", x, y), y, x))


@intrinsic
def where(context: Any, condition: Any, yes: Any, no: Any) -> Any:
    def emit(builder: Any, lanes: LanesType, condition: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered("!=", condition, lanes.constant(0)), yes, no)

    return condition(condition, yes, no), _lowering(emit)


@intrinsic
def total(context: Any, x: Any) -> Any:
    """The sum over the group's rows, as a double."""

    def emit(builder: Any, lanes: LanesType, x: Any) -> Any:
        while half := x.type.count // 2:
            places = ir.VectorType(ir.IntType(32), half)
            parts = (places(list(range(start, start + half))) for start in (0, half))
            x = builder.fadd(*(builder.shuffle_vector(x, x, part) for part in parts))
        return builder.fpext(builder.extract_element(x, ir.IntType(32)(0)), ir.DoubleType())

    return types.float64(x), _lowering(emit)


def _power_of_two(builder: Any, lanes: LanesType, k: Any) -> Any:
    # This sum leaves the biased exponent in the lowest bits.
    biased = builder.fadd(k, lanes.constant(2.0**lanes.fraction_bits + lanes.bias))
    shift = lanes.integers(lanes.fraction_bits)
    return builder.bitcast(builder.shl(builder.bitcast(biased, shift.type), shift), lanes.vector)


def _exponent(builder: Any, lanes: LanesType, x: Any) -> Any:
    shift, large = lanes.integers(lanes.fraction_bits), 2.0**lanes.fraction_bits
    biased = builder.lshr(builder.bitcast(x, shift.type), shift)
    joined = builder.or_(biased, builder.bitcast(lanes.constant(large), shift.type))
    return builder.fsub(builder.bitcast(joined, lanes.vector), lanes.constant(large + lanes.bias))


rint = _unary(lambda builder, lanes, x: lanes.call(builder, "rint", lanes.vector, x))
power_of_two = _unary(_power_of_two)  # of a whole number: 0 at -bias, and inf at bias + 1
exponent = _unary(_exponent)  # floor(log2(x)), for positive x
bias = _unary(lambda builder, lanes, x: lanes.constant(lanes.bias))  # the largest exponent


def polynomial(coefficients: Sequence[float], single_terms: int) -> Any:
    """The function with these coefficients, lowest first. Single precision uses the first few."""

    def emit(builder: Any, lanes: LanesType, x: Any) -> Any:
        *rest, last = coefficients[: single_terms if lanes.bits == 32 else None]
        value = lanes.constant(last)
        for coefficient in reversed(rest):
            value = _multiply_add(builder, lanes, value, x, lanes.constant(coefficient))
        return value

    return _unary(emit)


@intrinsic
def stack(context: Any, array: Any) -> Any:
    """A view of a contiguous array. It holds no reference, so the array must be an argument."""
    kind = StackType(array.dtype)

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(kind))

    return kind(array), lower


@type_callable(operator.getitem)
def _type_read(context: Any) -> Any:
    def typer(source: Any, index: Any) -> Any:
        if isinstance(source, StackType):
            return source if isinstance(index, types.SliceType) else source.lanes
        return None

    return typer


@type_callable(operator.setitem)
def _type_write(context: Any) -> Any:
    return lambda target, index, value: types.none if isinstance(target, StackType) else None


@lower_builtin(operator.getitem, StackType, types.SliceType)
def _view(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(args[0], [builder.extract_value(args[1], 0)])


@lower_builtin(operator.getitem, StackType, types.Integer)
def _read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(builder.gep(args[0], [args[1]]), align=4)


@lower_builtin(operator.setitem, StackType, types.Integer, types.Any)
def _write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = signature.args[0].lanes.of(context, builder, args[2], signature.args[2])
    builder.store(value, builder.gep(args[0], [args[1]]), align=4)
    return context.get_dummy_value()
