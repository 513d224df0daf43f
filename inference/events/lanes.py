"""Short vectors for compiled loops, which the processor adds or multiplies in an instruction or a few.

A row of roles is too short for numba to vectorise well: starting such a loop costs more than its sums.
Lanes take `+`, `-`, `*`, `/`, `max` and `min`, with each other or with a number. LLVM fits them to any
processor. It keeps only a power of two of them together, so they are held as a few such pieces.
"""

import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# The lanes of a stretch of a matrix's row, and of the last of three axes.
BLOCK, GROUP = 24, 4
_PIECE = 8

_FLAGS = ("reassoc", "contract", "nsz", "arcp")
_INT = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count, self.width = dtype, count, min(count, _PIECE)
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        piece = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width)
        super().__init__(manager, lanes, ir.ArrayType(piece, lanes.count // lanes.width))


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """From a matrix, a BLOCK that may run on into the next rows. From three axes, a GROUP."""
    lanes = _lanes_of(array)

    def code(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = context.get_value_type(lanes)
        held = [cgutils.alloca_once(builder, kind.element) for _ in range(kind.count)]

        def read(piece: int, at: Any, mask: Any) -> None:
            if mask is None:
                builder.store(builder.load(at, align=4), held[piece])
            else:
                found = _llvm(builder, "masked.load", kind.element, at, _INT(4), mask, kind.element(None))
                builder.store(found, held[piece])

        _visit(context, builder, signature, given, read)
        return cgutils.pack_array(builder, [builder.load(piece) for piece in held])

    return lanes(array, row, column), code


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    """Write where `load` reads."""

    def code(context: Any, builder: Any, signature: Any, given: Any) -> None:
        pieces = _pieces(context, builder, given[3], value, _lanes_of(array))

        def write(piece: int, at: Any, mask: Any) -> None:
            if mask is None:
                builder.store(pieces[piece], at, align=4)
            else:
                _llvm(builder, "masked.store", ir.VoidType(), pieces[piece], at, _INT(4), mask)

        _visit(context, builder, signature, given, write)

    return types.void(array, row, column, value), code


@intrinsic
def prefetch(_: Any, array: Any, row: Any, column: Any) -> Any:
    """Start bringing into the cache what `load` would read."""

    def code(context: Any, builder: Any, signature: Any, given: Any) -> None:
        own, place = _place(context, builder, signature, given)
        for lane in (0, BLOCK // 2, BLOCK - 1):
            at = builder.gep(own.data, [builder.add(place, place.type(lane))])
            _llvm(
                builder,
                "prefetch",
                ir.VoidType(),
                builder.bitcast(at, cgutils.voidptr_t),
                *map(_INT, (0, 3, 1)),
            )

    return types.void(array, row, column), code


@intrinsic
def zeros(_: Any, array: Any) -> Any:
    """As many as `load` takes from this array."""
    lanes = _lanes_of(array)
    return lanes(array), lambda context, *_: context.get_value_type(lanes)(None)


@intrinsic
def leading(_: Any, lanes: Any, count: Any) -> Any:
    """With zeros after the first `count` lanes."""

    def code(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        masks = _below(builder, context.cast(builder, given[1], count, types.int32))
        pairs = zip(masks, cgutils.unpack_tuple(builder, given[0]), strict=True)
        return cgutils.pack_array(builder, [builder.select(mask, own, own.type(None)) for mask, own in pairs])

    return lanes(lanes, count), code


@intrinsic
def across(_: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def code(_: Any, builder: Any, signature: Any, given: Any) -> Any:
        summed = reduce(builder.fadd, cgutils.unpack_tuple(builder, given[0]))
        number = summed.type.element
        return _llvm(builder, "vector.reduce.fadd", number, number(0), summed, flags=_FLAGS)

    return lanes.dtype(lanes), code


@intrinsic
def over_root(_: Any, lanes: Any, squares: Any) -> Any:
    """`lanes` over the roots of finite, positive `squares`."""

    def code(builder: Any, piece: Any, square: Any) -> Any:
        return builder.fdiv(
            piece, _llvm(builder, "sqrt", piece.type, square, flags=("fast",)), flags=("fast",)
        )

    return lanes(lanes, squares), _by_piece(code)


@intrinsic
def exp(_: Any, lanes: Any) -> Any:
    """In single precision, to its last digit or two, for values within 87 of 0."""

    def code(builder: Any, piece: Any) -> Any:
        real, whole = piece.type, ir.VectorType(_INT, lanes.width)
        # exp(piece) = 2^power exp(rest). The first part of log 2 is so short that its product is exact.
        power = _llvm(builder, "rint", real, builder.fmul(piece, real(1 / math.log(2))))
        rest, series = piece, real(1 / math.factorial(7))
        for part in (355 / 512, math.log(2) - 355 / 512):
            rest = _llvm(builder, "fmuladd", real, power, real(-part), rest)
        for term in range(6, -1, -1):
            series = _llvm(builder, "fmuladd", real, series, rest, real(1 / math.factorial(term)))
        exponent = builder.shl(builder.fptosi(power, whole), whole(23))
        return builder.bitcast(builder.add(builder.bitcast(series, whole), exponent), real)

    return lanes(lanes), _by_piece(code)


def _lanes_of(array: Any) -> Lanes:
    if array.layout != "C":
        raise TypeError("lanes need an array in C order")
    return Lanes(array.dtype, BLOCK if array.ndim == 2 else GROUP)


def _place(context: Any, builder: Any, signature: Any, given: Any) -> tuple[Any, Any]:
    """The array, and the first lane's place in it."""
    array = context.make_array(signature.args[0])(context, builder, given[0])
    row, column = (context.cast(builder, given[at], signature.args[at], types.intp) for at in (1, 2))
    place = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return array, place if signature.args[0].ndim == 2 else builder.mul(place, place.type(GROUP))


def _visit(context: Any, builder: Any, signature: Any, given: Any, visit: Callable[..., None]) -> None:
    """With each piece's number, address and mask. Masks can be slow, so only the array's end has them."""
    array, place = _place(context, builder, signature, given)
    kind = context.get_value_type(_lanes_of(signature.args[0]))
    first = builder.bitcast(builder.gep(array.data, [place]), kind.element.as_pointer())

    def each(masks: list[Any]) -> None:
        for piece, mask in enumerate(masks):
            visit(piece, builder.gep(first, [_INT(piece)]), mask)

    if signature.args[0].ndim == 3:
        each([None])
        return
    inside = builder.icmp_signed("<=", place, builder.sub(array.nitems, place.type(BLOCK)))
    with builder.if_else(inside, likely=True) as (within, at_end):
        with within:
            each([None] * kind.count)
        with at_end:
            each(_below(builder, builder.trunc(builder.sub(array.nitems, place), _INT)))


def _below(builder: Any, limit: Any) -> list[Any]:
    """For each piece of a block, which lanes come before the `limit`."""
    whole, limits = ir.VectorType(_INT, _PIECE), _spread(builder, limit, _PIECE)
    numbers = (whole([*map(_INT, range(first, first + _PIECE))]) for first in range(0, BLOCK, _PIECE))
    return [builder.icmp_signed("<", own, limits) for own in numbers]


def _spread(builder: Any, number: Any, count: int) -> Any:
    one = builder.insert_element(ir.VectorType(number.type, count)(None), number, _INT(0))
    return builder.shuffle_vector(one, one, ir.VectorType(_INT, count)(None))


def _pieces(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> list[Any]:
    """A number, or lanes of any precision, as the pieces of `lanes`."""
    wanted = context.get_value_type(lanes)
    if not isinstance(kind, Lanes):
        return [_spread(builder, context.cast(builder, value, kind, lanes.dtype), lanes.width)] * wanted.count
    convert = builder.fpext if kind.dtype.bitwidth <= lanes.dtype.bitwidth else builder.fptrunc
    return [convert(piece, wanted.element) for piece in cgutils.unpack_tuple(builder, value)]


def _by_piece(code: Callable[..., Any]) -> Callable[..., Any]:
    def whole(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        pairs = zip(given, signature.args, strict=True)
        operands = (_pieces(context, builder, *pair, signature.return_type) for pair in pairs)
        return cgutils.pack_array(builder, list(map(partial(code, builder), *operands, strict=True)))

    return whole


def _llvm(builder: Any, name: str, result: Any, *given: Any, flags: tuple[str, ...] = ()) -> Any:
    """Call one of LLVM's own functions, whose name ends in those of its real vector and its pointer."""
    kinds = [value.type for value in given]
    reals = [kind for kind in kinds if isinstance(kind, ir.VectorType) and kind.element != ir.IntType(1)]
    name += "".join(f".v{kind.count}{kind.element.intrinsic_name}" for kind in reals[:1])
    name += "".join(".p0" for kind in kinds if kind.is_pointer)
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(result, kinds), f"llvm.{name}")
    return builder.call(function, given, fastmath=flags)


def _define(operation: Any, code: Callable[[Any, Any, Any], Any]) -> None:
    """The result is like the first lanes given."""

    @type_callable(operation)
    def typed(_: Any) -> Any:
        return lambda one, other: next((kind for kind in (one, other) if isinstance(kind, Lanes)), None)

    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(operation, *kinds)(_by_piece(code))


def _choose(sign: str, builder: Any, one: Any, other: Any) -> Any:
    return builder.select(builder.fcmp_ordered(sign, other, one), other, one)


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operation in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _define(_operation, partial(getattr(ir.IRBuilder, _code), flags=_FLAGS))
_define(max, partial(_choose, ">"))
_define(min, partial(_choose, "<"))
