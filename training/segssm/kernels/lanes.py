"""Short float32 vectors for Numba kernels.

LLVM turns them into AVX-512, AVX2, SSE or NEON, so a kernel is vectorised on every CPU without
depending on what the auto-vectoriser can prove. `+ - * /` work on vectors and broadcast scalars.
Loads and stores index an array's flat memory and check no bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

# One AVX-512 register. On narrower CPUs, several registers at once hide latency.
LANES = 16

# Callers leave out an intrinsic's first argument, which Numba's type hints do not say.
intrinsic: Any = extending.intrinsic

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_ALIGNMENT = 4


class VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


vector = VectorType()
Vector = Any


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, front_type: VectorType) -> None:
        super().__init__(manager, front_type, _FLOATS)


def _repeat(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    return builder.shuffle_vector(
        builder.insert_element(empty, value, ir.IntType(32)(0)), empty, _INTEGERS(None)
    )


def _vectors(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> list[ir.Value]:
    return [
        value
        if kind == vector
        else _repeat(builder, context.cast(builder, value, kind, types.float32))
        for kind, value in zip(signature.args, values, strict=True)
    ]


def _lanewise(emit: Callable[..., ir.Value]) -> Callable[..., ir.Value]:
    return lambda context, builder, signature, values: emit(
        builder, *_vectors(context, builder, signature, values)
    )


def _define_operator(functions: list[Any], instruction: str) -> None:
    # "contract" lets a product and a sum become one fused instruction.
    emit = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for function in functions:
        type_callable(function)(lambda _: lambda a, b: vector if vector in (a, b) else None)
        for pair in [(vector, vector), (vector, types.Number), (types.Number, vector)]:
            lower_builtin(function, *pair)(emit)


_define_operator([operator.add, operator.iadd], "fadd")
_define_operator([operator.sub, operator.isub], "fsub")
_define_operator([operator.mul, operator.imul], "fmul")
_define_operator([operator.truediv], "fdiv")


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *values: ir.Value, **how: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values, **how)


def _address(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]], inbounds=True)


def _vector_address(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
    return builder.bitcast(_address(context, builder, signature, values), _FLOATS.as_pointer())


def _first_lanes(builder: ir.IRBuilder, count: ir.Value) -> ir.Value:
    limit = _repeat(builder, builder.trunc(count, ir.IntType(32)))
    return builder.icmp_signed("<", _INTEGERS(list(range(LANES))), limit)


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    return vector(value), _lanewise(lambda _, repeated: repeated)


@intrinsic
def load_one(_: Any, array: Any, index: Any) -> Any:
    """One element, without the cost of Numba's check for negative indices."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return builder.load(_address(context, builder, signature, values))

    return array.dtype(array, types.intp), emit


@intrinsic
def store_one(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values))

    return types.void(array, types.intp, array.dtype), emit


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return builder.load(_vector_address(context, builder, signature, values), align=_ALIGNMENT)

    return vector(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        address = _vector_address(context, builder, signature, values)
        builder.store(values[2], address, align=_ALIGNMENT)

    return types.void(array, types.intp, vector), emit


@intrinsic
def load_first(_: Any, array: Any, index: Any, count: Any) -> Any:
    """Up to `count` elements, and zeros in the other lanes."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        address = _vector_address(context, builder, signature, values)
        arguments = ir.IntType(32)(_ALIGNMENT), _first_lanes(builder, values[2]), _FLOATS(None)
        return _call(builder, f"llvm.masked.load.v{LANES}f32.p0", _FLOATS, address, *arguments)

    return vector(array, types.intp, types.intp), emit


@intrinsic
def store_first(_: Any, array: Any, index: Any, count: Any, value: Any) -> Any:
    """Store up to `count` lanes."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        address = _vector_address(context, builder, signature, values)
        count, value = values[2:]
        # Masked stores are very slow on AMD, so whole and half vectors avoid them.
        with builder.if_else(builder.icmp_signed(">=", count, count.type(LANES))) as (whole, part):
            with whole:
                builder.store(value, address, align=_ALIGNMENT)
            with part:
                _store_part(builder, address, count, value)

    return types.void(array, types.intp, types.intp, vector), emit


def _store_part(builder: ir.IRBuilder, address: ir.Value, count: ir.Value, value: ir.Value) -> None:
    half = LANES // 2
    with builder.if_else(builder.icmp_signed("==", count, count.type(half))) as (halved, ragged):
        with halved:
            lanes = ir.VectorType(ir.IntType(32), half)(list(range(half)))
            low = builder.shuffle_vector(value, value, lanes)
            builder.store(low, builder.bitcast(address, low.type.as_pointer()), align=_ALIGNMENT)
        with ragged:
            arguments = address, ir.IntType(32)(_ALIGNMENT), _first_lanes(builder, count)
            _call(builder, f"llvm.masked.store.v{LANES}f32.p0", ir.VoidType(), value, *arguments)


@intrinsic
def keep_first(_: Any, value: Any, count: Any) -> Any:
    """Zero all lanes after the first `count`."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        return builder.select(_first_lanes(builder, values[1]), values[0], _FLOATS(None))

    return vector(vector, types.intp), emit


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""
    name, zero = f"llvm.vector.reduce.fadd.v{LANES}f32", ir.FloatType()(-0.0)
    return types.float32(vector), _lanewise(
        lambda builder, lanes: _call(builder, name, zero.type, zero, lanes, fastmath=["reassoc"])
    )


@intrinsic
def at_least(_: Any, value: Any, floor: Any) -> Any:
    """The larger of the two in each lane. A NaN in `value` stays."""
    return vector(value, floor), _lanewise(
        lambda builder, a, b: builder.select(builder.fcmp_ordered(">", b, a), b, a)
    )


@intrinsic
def add_to_exponent(_: Any, value: Any, bits: Any) -> Any:
    """`value` times 2**n, where n is the integer in the lowest bits of the float `bits`."""

    def emit(builder: ir.IRBuilder, value: ir.Value, bits: ir.Value) -> ir.Value:
        exponent = builder.shl(builder.bitcast(bits, _INTEGERS), _INTEGERS([23] * LANES))
        return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), exponent), _FLOATS)

    return vector(vector, vector), _lanewise(emit)
