"""Several numbers, usually eight, handled as one value inside a kernel.

These are LLVM's generic vectors, which it maps to whatever the CPU has: AVX, SSE, NEON or plain
registers. Lanes have `+ - *`, and lanes of integers also `& ^ << >>`, where `>>` shifts zeros in.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 8
_LINE_BITS = 512


class _Lanes(types.Type):
    def __init__(self, dtype: Any, count: int = LANES) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")


class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


register_model(_Lanes)(_LanesModel)


def _operation(result: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a kernel operation of a function that emits LLVM, given its result type."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                context.make_array(kind)(context, builder, value).data
                if isinstance(kind, types.Array)
                else value
                for kind, value in zip(signature.args, values, strict=True)
            ]
            return emit(builder, *arguments)

        type_callable(emit)(lambda _: result)
        lower_builtin(emit, types.VarArg(types.Any))(lower)
        return emit

    return define


def _address(builder: Any, data: Any, index: Any, count: int) -> Any:
    vector = ir.VectorType(data.type.pointee, count)
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _kind(lanes: Any) -> str:
    return f"v{lanes.type.count}{lanes.type.element.intrinsic_name}"


def _call(builder: Any, name: str, result: Any, *arguments: Any, **options: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    function = cgutils.get_or_insert_function(builder.module, signature, name)
    return builder.call(function, arguments, **options)


@_operation(lambda array, index: _Lanes(array.dtype))
def load(builder: Any, data: Any, index: Any) -> Any:
    """`load(array, index)`: the lanes from a flat index of a C-ordered array. Unchecked."""
    return builder.load(_address(builder, data, index, LANES), align=1)


@_operation(lambda array, index: _Lanes(array.dtype, LANES // 2))
def load_half(builder: Any, data: Any, index: Any) -> Any:
    """`load_half(array, index)`: as `load`, but four lanes."""
    return builder.load(_address(builder, data, index, LANES // 2), align=1)


@_operation(lambda array, index, lanes: lanes if lanes.dtype == array.dtype else None)
def store(builder: Any, data: Any, index: Any, lanes: Any) -> Any:
    """`store(array, index, lanes)`: the reverse of `load`."""
    builder.store(lanes, _address(builder, data, index, lanes.type.count), align=1)
    return lanes


@_operation(lambda array, index: _Lanes(array.dtype, _LINE_BITS // array.dtype.bitwidth))
def load_line(builder: Any, data: Any, index: Any) -> Any:
    """`load_line(array, index)`: as `load`, but a cache line of lanes: 8 float64 or 16 int32."""
    count = _LINE_BITS // getattr(data.type.pointee, "width", 64)
    return builder.load(_address(builder, data, index, count), align=1)


def _spread(builder: Any, number: Any, count: int) -> Any:
    empty = ir.VectorType(number.type, count)(None)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), count)(None))


@_operation(lambda number: _Lanes(number))
def spread(builder: Any, number: Any) -> Any:
    """`spread(number)`: one number in every lane."""
    return _spread(builder, number, LANES)


@_operation(lambda number, lanes: lanes if lanes.dtype == number else None)
def spread_like(builder: Any, number: Any, lanes: Any) -> Any:
    """`spread_like(number, lanes)`: one number in as many lanes."""
    return _spread(builder, number, lanes.type.count)


@_operation(lambda left, right: left)
def lesser(builder: Any, left: Any, right: Any) -> Any:
    """`lesser(left, right)`: the minimum in each lane."""
    whole = isinstance(left.type.element, ir.IntType)
    compare = builder.icmp_signed if whole else builder.fcmp_ordered
    return builder.select(compare("<", left, right), left, right)


@_operation(lambda left, right: left)
def greater(builder: Any, left: Any, right: Any) -> Any:
    """`greater(left, right)`: the maximum in each lane of floats, none of them NaN."""
    # Of a comparison whose result is stored back, LLVM makes a masked store, which is slow.
    return _call(builder, f"llvm.maxnum.{_kind(left)}", left.type, left, right, fastmath=("nnan",))


@_operation(lambda lanes: lanes)
def magnitude(builder: Any, lanes: Any) -> Any:
    """`magnitude(lanes)`: the absolute value in each lane of floats."""
    return _call(builder, f"llvm.fabs.{_kind(lanes)}", lanes.type, lanes)


@_operation(lambda lanes: lanes.dtype)
def total(builder: Any, lanes: Any) -> Any:
    """`total(lanes)`: the sum of the lanes."""
    element = lanes.type.element
    if isinstance(element, ir.IntType):
        return _call(builder, f"llvm.vector.reduce.add.{_kind(lanes)}", element, lanes)
    name = f"llvm.vector.reduce.fadd.{_kind(lanes)}"
    return _call(builder, name, element, element(-0.0), lanes, fastmath=("reassoc",))


@_operation(lambda lanes: lanes)
def bit_counts(builder: Any, lanes: Any) -> Any:
    """`bit_counts(lanes)`: how many bits are set in each lane of 64-bit integers."""
    return _call(builder, f"llvm.ctpop.{_kind(lanes)}", lanes.type, lanes)


@_operation(lambda number: number)
def bit_count(builder: Any, number: Any) -> Any:
    """`bit_count(number)`: how many bits are set in one integer."""
    return builder.ctpop(number)


def _define_operator(symbol: Any, instruction: str) -> None:
    def result(left: Any, right: Any) -> Any:
        return left if isinstance(left, _Lanes) and left == right else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        floating = isinstance(signature.return_type.dtype, types.Float)
        return getattr(builder, f"f{instruction}" if floating else instruction)(*values)

    type_callable(symbol)(lambda _: result)
    lower_builtin(symbol, _Lanes, _Lanes)(lower)


_define_operator(operator.add, "add")
_define_operator(operator.iadd, "add")
_define_operator(operator.sub, "sub")
_define_operator(operator.mul, "mul")
_define_operator(operator.and_, "and_")
_define_operator(operator.xor, "xor")
_define_operator(operator.lshift, "shl")
_define_operator(operator.rshift, "lshr")
