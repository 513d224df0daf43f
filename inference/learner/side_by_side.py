"""A number for each of four sets of weights, which a compiled loop adds or multiplies in one instruction.

They are the last axis of an array of doubles. numba would unroll a loop so short, and not vectorise it.
"""

import operator
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

GROUP = 4
_VECTOR = ir.VectorType(ir.DoubleType(), GROUP)


class _Group(types.Type):
    def __init__(self) -> None:
        super().__init__("Group")


@register_model(_Group)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, group: _Group) -> None:
        super().__init__(manager, group, _VECTOR)


@intrinsic
def zeros(_: Any) -> Any:
    return _Group()(), lambda *_: _VECTOR(None)


@intrinsic
def load(_: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column]`, where the column may run on into later rows."""
    return _Group()(array, row, column), lambda *call: call[1].load(_address(*call), align=8)


@intrinsic
def store(_: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, given: Any) -> None:
        builder.store(given[3], _address(context, builder, signature, given), align=8)

    return types.void(array, row, column, value), code


def _address(context: Any, builder: Any, signature: Any, given: Any) -> Any:
    if (signature.args[0].dtype, signature.args[0].ndim, signature.args[0].layout) != (types.float64, 3, "C"):
        raise TypeError("groups need three axes of doubles in C order")
    array = context.make_array(signature.args[0])(context, builder, given[0])
    row, column = (context.cast(builder, given[at], signature.args[at], types.intp) for at in (1, 2))
    place = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.gep(builder.bitcast(array.data, _VECTOR.as_pointer()), [place])


def _arithmetic(instruction: str, context: Any, builder: Any, signature: Any, given: Any) -> Any:
    one, other = given
    if signature.args[0] != _Group():
        first = builder.insert_element(_VECTOR(None), one, ir.IntType(32)(0))
        one = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), GROUP)(None))
    return getattr(builder, instruction)(one, other, flags=("contract",))


# The first operand may be a plain double.
for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operation in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        type_callable(_operation)(lambda _: lambda one, other: other if other == _Group() else None)
        for _first in (_Group, types.float64):
            lower_builtin(_operation, _first, _Group)(partial(_arithmetic, _instruction))
