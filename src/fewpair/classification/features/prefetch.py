"""The processor's prefetch instruction, for compiled loops that read large tables out of order."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

READ, INTO_ALL_CACHES, DATA = 0, 3, 1


def _typed(_: Any, array: Any, row: Any) -> Any:
    """`prefetch(array, row)` starts to load the row into the cache, and does not wait. It cannot fail."""
    return types.void(array, types.intp), _generate


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = builder.mul(arguments[1], builder.extract_value(array.strides, 0))
    address = cgutils.pointer_add(builder, array.data, offset, cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
    function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
    builder.call(function, [address, *map(cgutils.int32_t, (READ, INTO_ALL_CACHES, DATA))])


prefetch: Any = intrinsic(_typed)
