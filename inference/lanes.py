"""Short vectors for compiled loops, which the processor adds or multiplies in an instruction or a few.

A row of roles is too short for numba to vectorise well: starting such a loop costs more than its sums.
Lanes take `+`, `-`, `*`, `/`, `max` and `min`, with each other or with a number. LLVM fits them to any
processor. It keeps only a power of two of them together, so they are held as a few such pieces.
"""

import math
import operator
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# The lanes for a row of roles; for a run of subsets, which differ in their lowest three members; and for a
# group of problems that are solved side by side.
BLOCK, RUN, GROUP = 24, 8, 4

_FLAGS = ("reassoc", "contract", "nsz", "arcp")
_INT = ir.IntType(32)


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        piece = ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), min(lanes.count, RUN))
        super().__init__(manager, lanes, ir.ArrayType(piece, math.ceil(lanes.count / RUN)))


def _accessors(count: int, over: bool = False) -> tuple[Any, Any, Any]:
    """To load and store so many lanes of a matrix from a row and a column on, and for as many zeros."""

    def load(_: Any, array: Any, row: Any, column: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            kind = context.get_value_type(signature.return_type)
            held = [cgutils.alloca_once(builder, kind.element) for _ in range(kind.count)]
            for piece, at, mask in _addresses(context, builder, signature, given, count, over):
                if mask is None:
                    found = builder.load(at, align=4)
                else:
                    found = _llvm(builder, "masked.load", kind.element, at, _INT(4), mask, kind.element(None))
                builder.store(found, held[piece])
            return cgutils.pack_array(builder, [builder.load(piece) for piece in held])

        return Lanes(array.dtype, count)(array, row, column), code

    def store(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, given: Any) -> None:
            pieces = _pieces(context, builder, given[3], value, Lanes(array.dtype, count))
            for piece, at, mask in _addresses(context, builder, signature, given, count, over):
                if mask is None:
                    builder.store(pieces[piece], at, align=4)
                else:
                    _llvm(builder, "masked.store", ir.VoidType(), pieces[piece], at, _INT(4), mask)

        return types.void(array, row, column, value), code

    def zeros(_: Any, array: Any) -> Any:
        lanes = Lanes(array.dtype, count)
        return lanes(array), lambda context, *_: context.get_value_type(lanes)(None)

    return intrinsic(load), intrinsic(store), intrinsic(zeros)


# These must lie within a row, which is padded for them.
load, store, zeros = _accessors(BLOCK)
load_run, store_run, zeros_run = _accessors(RUN)
# These may run over into the next rows, and stop at the matrix's end.
load_over, store_over, _ = _accessors(BLOCK, over=True)
# A group is the last of three axes.
load_group, store_group, zeros_group = _accessors(GROUP)


@intrinsic
def prefetch(_: Any, array: Any, row: Any, column: Any) -> Any:
    """Start bringing into the cache what `load_over` would read."""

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


def _neighbours(member: bool) -> Any:
    def moved(_: Any, run: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            (piece,), found = cgutils.unpack_tuple(builder, given[0]), []
            for bit in (1, 2, 4):
                places = [_INT(lane ^ bit if bool(lane & bit) != member else RUN) for lane in range(RUN)]
                own = builder.shuffle_vector(piece, piece.type(None), ir.VectorType(_INT, RUN)(places))
                found.append(cgutils.pack_array(builder, [own]))
            return context.make_tuple(builder, signature.return_type, found)

        return types.UniTuple(run, 3)(run), code

    return intrinsic(moved)


# Three runs, where each subset has the value of that with the first, second or third member added, or
# removed. Where there is no such subset it has zero.
with_each, without_each = _neighbours(True), _neighbours(False)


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
        real, whole = piece.type, ir.VectorType(_INT, RUN)
        # exp(piece) = 2^power exp(rest). The first part of log 2 is so short that its product is exact.
        power = _llvm(builder, "rint", real, builder.fmul(piece, real(1 / math.log(2))))
        rest, series = piece, real(1 / math.factorial(7))
        for part in (355 / 512, math.log(2) - 355 / 512):
            rest = _llvm(builder, "fmuladd", real, power, real(-part), rest)
        for term in range(6, -1, -1):
            series = _llvm(builder, "fmuladd", real, series, rest, real(1 / math.factorial(term)))
        exponent = builder.shl(builder.fptosi(power, whole), whole(23))
        return builder.bitcast(builder.add(builder.bitcast(series, whole), exponent), real)

    return Lanes(types.float32, lanes.count)(lanes), _by_piece(code)


def _place(context: Any, builder: Any, signature: Any, given: Any) -> tuple[Any, Any]:
    """The array, and the place in it of this row and column."""
    if signature.args[0].layout != "C":
        raise TypeError("lanes need an array in C order")
    array = context.make_array(signature.args[0])(context, builder, given[0])
    row, column = (context.cast(builder, given[at], signature.args[at], types.intp) for at in (1, 2))
    return array, builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)


def _addresses(
    context: Any, builder: Any, signature: Any, given: Any, count: int, over: bool
) -> Iterator[Any]:
    """Each piece's number, address and mask, in each branch. Masks can be slow, so only the end has them."""
    array, place = _place(context, builder, signature, given)
    piece = context.get_value_type(Lanes(signature.args[0].dtype, count)).element
    if signature.args[0].ndim != (3 if count == GROUP else 2):
        raise TypeError("blocks and runs need two axes, and groups three")
    if count == GROUP:
        place = builder.mul(place, place.type(GROUP))
    first = builder.bitcast(builder.gep(array.data, [place]), piece.as_pointer())
    numbered = [(number, builder.gep(first, [_INT(number)])) for number in range(math.ceil(count / RUN))]
    if not over:
        yield from ((number, at, None) for number, at in numbered)
        return
    inside = builder.icmp_signed("<=", place, builder.sub(array.nitems, place.type(count)))
    with builder.if_else(inside, likely=True) as (within, at_end):
        with within:
            yield from ((number, at, None) for number, at in numbered)
        with at_end:
            masks = _below(builder, builder.trunc(builder.sub(array.nitems, place), _INT))
            yield from ((number, at, masks[number]) for number, at in numbered)


def _below(builder: Any, limit: Any) -> list[Any]:
    """For each piece of a block, which lanes come before the `limit`."""
    whole, limits = ir.VectorType(_INT, RUN), _spread(builder, limit, RUN)
    numbers = (whole([*map(_INT, range(first, first + RUN))]) for first in range(0, BLOCK, RUN))
    return [builder.icmp_signed("<", own, limits) for own in numbers]


def _spread(builder: Any, number: Any, count: int) -> Any:
    one = builder.insert_element(ir.VectorType(number.type, count)(None), number, _INT(0))
    return builder.shuffle_vector(one, one, ir.VectorType(_INT, count)(None))


def _pieces(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> list[Any]:
    """A number, or lanes of any precision, as the pieces of `lanes`."""
    wanted = context.get_value_type(lanes)
    if not isinstance(kind, Lanes):
        number = context.cast(builder, value, kind, lanes.dtype)
        return [_spread(builder, number, wanted.element.count)] * wanted.count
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
