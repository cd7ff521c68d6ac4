"""Teaches Numba a vector type, for `lanes`. Kernels never import this.

Every operation becomes a portable LLVM vector instruction that rounds exactly like its scalar
form, so results do not depend on the processor's vector width.
"""

import inspect
import itertools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from mutuality.kernels.jit import Function

WIDTH = 16  # four AVX2 registers: enough independent work to hide latency


class _Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.llvm = ir.VectorType(element, WIDTH)
        super().__init__(f"Lanes({element})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


FLOAT, BOOLEAN = types.float64, types.boolean
_FLOATS, _MASK = _Vector(ir.DoubleType()), _Vector(ir.IntType(1))
_INT32 = ir.IntType(32)


def compiled_as(emit: Callable[..., Any], returns: Any = _FLOATS) -> Callable[[Function], Function]:
    """Compile calls to a function as `emit(builder, *vectors)`, broadcasting float operands."""

    def register(function: Function) -> Function:
        parameters = inspect.signature(function)
        is_operator = inspect.isbuiltin(function)  # between plain floats, those stay Numba's own
        overloads = [
            operands
            for operands in itertools.product((_Vector, FLOAT), repeat=len(parameters.parameters))
            if _Vector in operands or not is_operator
        ]

        def result_type(*operands: Any) -> Any:
            kinds = tuple(_Vector if isinstance(kind, _Vector) else kind for kind in operands)
            return returns if kinds in overloads else None

        def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
            return emit(builder, *(_as_vector(builder, operand) for operand in operands))

        result_type.__signature__ = parameters  # type: ignore[attr-defined]
        type_callable(function)(lambda context: result_type)
        for operands in overloads:
            lower_builtin(function, *operands)(lower)
        return function

    return register


def compiled_as_load(function: Function) -> Function:
    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        return builder.load(_address(context, builder, signature, operands), align=8)

    type_callable(function)(lambda context: lambda array, index: _FLOATS)
    lower_builtin(function, types.Array, types.Any)(lower)
    return function


def compiled_as_store(function: Function) -> Function:
    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        builder.store(operands[2], _address(context, builder, signature, operands), align=8)
        return context.get_dummy_value()

    type_callable(function)(lambda context: lambda array, index, values: types.none)
    lower_builtin(function, types.Array, types.Any, _Vector)(lower)
    return function


def compiled_as_unpredictable(function: Function) -> Function:
    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        choice = builder.select(*operands)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    type_callable(function)(lambda context: lambda condition, if_true, if_false: types.int64)
    lower_builtin(function, BOOLEAN, types.int64, types.int64)(lower)
    return function


def emit_identity(builder: Any, values: Any) -> Any:
    return values


def emit_select(builder: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    return builder.select(mask, if_true, if_false)


def emit_minimum(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


def emit_maximum(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def emit_any(builder: Any, mask: Any) -> Any:
    bits = ir.IntType(WIDTH)
    return builder.icmp_unsigned("!=", builder.bitcast(mask, bits), bits(0))


def emit_sum(builder: Any, values: Any) -> Any:
    half = WIDTH
    while half := half // 2:
        rotation = ir.VectorType(_INT32, WIDTH)([(lane + half) % WIDTH for lane in range(WIDTH)])
        values = builder.fadd(values, builder.shuffle_vector(values, values, rotation))
    return builder.extract_element(values, _INT32(0))


def _emit_abs(builder: Any, values: Any) -> Any:
    signature = ir.FunctionType(values.type, [values.type])
    fabs = cgutils.get_or_insert_function(builder.module, signature, f"llvm.fabs.v{WIDTH}f64")
    return builder.call(fabs, [values])


def _as_vector(builder: Any, value: Any) -> Any:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(_FLOATS.llvm(ir.Undefined), value, _INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDTH)(None))


def _address(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
    array_type, index_type = signature.args[:2]
    if array_type.dtype != FLOAT or array_type.layout != "C":
        raise TypeError(f"lanes need a C-contiguous float64 array, not {array_type}")
    array = context.make_array(array_type)(context, builder, operands[0])
    is_tuple = isinstance(index_type, types.BaseTuple)
    *row, start = cgutils.unpack_tuple(builder, operands[1]) if is_tuple else [operands[1]]

    def element(column: Any) -> Any:
        checked = context.enable_boundscheck
        return cgutils.get_item_pointer(
            context, builder, array_type, array, [*row, column], boundscheck=checked
        )

    element(builder.add(start, start.type(WIDTH - 1)))  # only for its bounds check
    return builder.bitcast(element(start), _FLOATS.llvm.as_pointer())


compiled_as(ir.IRBuilder.fadd)(operator.add)
compiled_as(ir.IRBuilder.fsub)(operator.sub)
compiled_as(ir.IRBuilder.fmul)(operator.mul)
compiled_as(ir.IRBuilder.fdiv)(operator.truediv)
compiled_as(ir.IRBuilder.and_, _MASK)(operator.and_)
compiled_as(lambda builder, a, b: builder.fcmp_ordered("<", a, b), _MASK)(operator.lt)
compiled_as(lambda builder, a, b: builder.fcmp_ordered("<=", a, b), _MASK)(operator.le)
compiled_as(_emit_abs)(abs)
