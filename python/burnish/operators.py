"""Operators of your own, written as tensor expressions.

    a, b = op.input("a", (512, 64)), op.input("b", (512, 64))
    d = op.compute((512, 512), lambda i, j: op.sum(64, lambda k: (a[i, k] - b[j, k]) ** 2))
    module = burnish.compile(op.model([a, b], [d]))

Burnish schedules and tunes them as it does its own, unless `compute` is given a schedule. With
`burnish.load(path, operators=...)` they stand for the nodes of an ONNX model.
"""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NoReturn, TypeAlias, TypeVar

import numpy as np
import numpy.typing as npt

from burnish import _core, _model

__all__ = [
    "Expr",
    "Loop",
    "Schedule",
    "Tensor",
    "abs",
    "argmax",
    "argmin",
    "atan",
    "ceil",
    "compute",
    "constant",
    "cos",
    "dimension",
    "erf",
    "exp",
    "floor",
    "input",
    "log",
    "max",
    "maximum",
    "min",
    "minimum",
    "model",
    "prod",
    "round",
    "sigmoid",
    "sin",
    "sqrt",
    "sum",
    "tanh",
    "where",
]

Operand: TypeAlias = "Expr | float | np.number[Any]"
Size: TypeAlias = "Expr | int"
Shape: TypeAlias = "Size | Sequence[Size]"
Formula: TypeAlias = "Callable[..., Operand]"
# From the inputs and attributes of an ONNX node to its outputs.
Operator: TypeAlias = "Callable[..., Tensor | Sequence[Tensor]]"

_native = _core.operators  # python/operators.cpp
_T = TypeVar("_T")
_INTEGER_TYPES = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_TYPES = ["bool", *_INTEGER_TYPES, "float16", "bfloat16", "float32", "float64"]


class Expr:
    """A size, an index, or the value of one element. It has Python's operators.

    A Python number takes the type of the operand beside it. Otherwise a float wins over an
    integer, and the wider type over the narrower. `&`, `|` and `~` join conditions.
    """

    __array_ufunc__ = None  # So that NumPy's scalars leave their operators to us.

    def __init__(self, element: Any) -> None:
        self._element = _checked(element, _native.Element, "Burnish makes each Expr; its argument")

    @property
    def dtype(self) -> str:
        """NumPy's name for its type."""
        return str(self._element.dtype())

    def astype(self, dtype: npt.DTypeLike) -> Expr:
        """Casts. From a float to an integer it saturates."""
        return Expr(_native.convert(self._element, _type_name(dtype)))

    def __repr__(self) -> str:
        return f"<Expr {self._element.text()}>"

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "an expression has no value until the model runs; in place of `if`, `and`, `or`, "
            "`min` and `max`, use where(), `&`, `|`, minimum() and maximum()"
        )

    def __neg__(self) -> Expr:
        return _apply("neg", self)

    def __abs__(self) -> Expr:
        return _apply("abs", self)

    def __invert__(self) -> Expr:
        return _apply("not", self)

    def __add__(self, other: Operand) -> Expr:
        return _apply("add", self, other)

    def __radd__(self, other: Operand) -> Expr:
        return _apply("add", other, self)

    def __sub__(self, other: Operand) -> Expr:
        return _apply("sub", self, other)

    def __rsub__(self, other: Operand) -> Expr:
        return _apply("sub", other, self)

    def __mul__(self, other: Operand) -> Expr:
        return _apply("mul", self, other)

    def __rmul__(self, other: Operand) -> Expr:
        return _apply("mul", other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return _apply("div", self, other)

    def __rtruediv__(self, other: Operand) -> Expr:
        return _apply("div", other, self)

    def __floordiv__(self, other: Operand) -> Expr:
        return Expr(_native.floor_divide(_element(self), _element(other)))

    def __rfloordiv__(self, other: Operand) -> Expr:
        return Expr(_native.floor_divide(_element(other), _element(self)))

    def __mod__(self, other: Operand) -> Expr:
        return Expr(_native.remainder(_element(self), _element(other)))

    def __rmod__(self, other: Operand) -> Expr:
        return Expr(_native.remainder(_element(other), _element(self)))

    def __pow__(self, other: Operand) -> Expr:
        return _apply("pow", self, other)

    def __rpow__(self, other: Operand) -> Expr:
        return _apply("pow", other, self)

    def __and__(self, other: Operand) -> Expr:
        return _apply("and", self, other)

    def __rand__(self, other: Operand) -> Expr:
        return _apply("and", other, self)

    def __or__(self, other: Operand) -> Expr:
        return _apply("or", self, other)

    def __ror__(self, other: Operand) -> Expr:
        return _apply("or", other, self)

    def __xor__(self, other: Operand) -> Expr:
        return _apply("xor", self, other)

    def __rxor__(self, other: Operand) -> Expr:
        return _apply("xor", other, self)

    def __lt__(self, other: Operand) -> Expr:
        return _apply("less", self, other)

    def __le__(self, other: Operand) -> Expr:
        return _apply("less_equal", self, other)

    def __gt__(self, other: Operand) -> Expr:
        return _apply("less", other, self)

    def __ge__(self, other: Operand) -> Expr:
        return _apply("less_equal", other, self)

    def __eq__(self, other: Operand) -> Expr:  # type: ignore[override]
        return _apply("equal", self, other)

    def __ne__(self, other: Operand) -> Expr:  # type: ignore[override]
        return ~(self == other)


class Tensor:
    """An input, a constant, or what `compute` made. Indexing it gives an `Expr`.

    An index that comes from data is clamped to its axis. Any other must be shown to lie inside.
    """

    def __init__(self, array: Any) -> None:
        self._array = _checked(array, _native.Array, "Burnish makes each Tensor; its argument")

    @property
    def name(self) -> str:
        """That of the model's input or output, if it is one."""
        return str(self._array.name())

    @property
    def dtype(self) -> str:
        """NumPy's name for the type of its elements."""
        return str(self._array.dtype())

    @property
    def shape(self) -> tuple[Size, ...]:
        """An `int` for each fixed size, and an `Expr` for each dynamic one."""
        sizes = self._array.shape()
        return tuple(
            Expr(size) if size.as_integer() is None else size.as_integer() for size in sizes
        )

    def __getitem__(self, indices: Size | tuple[Size, ...]) -> Expr:
        return Expr(self._array.read(_elements(indices)))

    def __iter__(self) -> NoReturn:
        raise TypeError(f"{self!r} has no elements until the model runs; index it inside compute()")

    def __repr__(self) -> str:
        sizes = ",".join(size.text() for size in self._array.shape())
        return f"<Tensor {self.name!r} {self.dtype}[{sizes}]>"


class Loop:
    """One of the loops of a `Schedule`."""

    def __init__(self, loop: Any) -> None:
        self._loop = _checked(loop, _native.Loop, "a Schedule makes each Loop; its argument")


class Schedule:
    """The loops of one tensor: at first one for each axis, around those of its reduction.

    No directive changes a result, other than by the order of a reduction.
    """

    def __init__(self, tracer: Any) -> None:
        self._tracer = _checked(tracer, _native.Tracer, "compute makes each Schedule; its argument")

    @property
    def axes(self) -> list[Loop]:
        """The loops of the tensor's axes, before any directive."""
        return [Loop(loop) for loop in self._tracer.axes()]

    @property
    def reduction_axes(self) -> list[Loop]:
        """The loops of the reduction's axes, before any directive."""
        return [Loop(loop) for loop in self._tracer.reduction_axes()]

    def knob(self, name: str, values: Sequence[int]) -> int:
        """One of `values`. The first of every knob is the default, and `tune` tries the others."""
        return int(self._tracer.knob(_name(name), [_integer(value) for value in values]))

    def skip(self) -> None:
        """Leaves this setting of the knobs out."""
        self._tracer.skip()

    def split(self, loop: Loop, size: int) -> tuple[Loop, Loop]:
        """An outer loop, and an inner one of `size` iterations. The last piece may be shorter."""
        outer, inner = self._tracer.split(*_loops(loop), _integer(size))
        return Loop(outer), Loop(inner)

    def fuse(self, *loops: Loop) -> Loop:
        """One loop in place of these."""
        return Loop(self._tracer.fuse(_loops(*loops)))

    def reorder(self, *loops: Loop) -> None:
        """These loops change places among themselves, to stand in this order from the outermost."""
        self._tracer.reorder(_loops(*loops))

    def unroll(self, loop: Loop) -> None:
        """Writes the loop's body out for each iteration."""
        self._tracer.unroll(*_loops(loop))

    def vectorize(self, loop: Loop, vectors: int = 1) -> Loop:
        """Cuts so many of the target's vectors from the loop, and puts them inside all others.

        Returns what is left in its place.
        """
        return Loop(self._tracer.vectorize(*_loops(loop), _integer(vectors)))

    def parallel(self, *loops: Loop) -> Loop:
        """Puts the loops outermost, as one that the threads divide. Returns it, for `cache`."""
        return Loop(self._tracer.parallel(_loops(*loops)))

    def cache(self, operand: Tensor, loop: Loop) -> None:
        """Has each iteration of `loop` first copy what the reduction will read of `operand`.

        The copy is in the order of the loops inside. A constant is rearranged once instead, when
        it is compiled.
        """
        self._tracer.cache(*_arrays(operand), *_loops(loop))


def dimension(name: str, typical: int) -> Expr:
    """A size that each run gives. Schedules are chosen for the `typical` one."""
    return Expr(_native.dimension(_name(name), _integer(typical)))


def input(name: str, shape: Shape, dtype: npt.DTypeLike = "float32") -> Tensor:
    """An input of a model. Each size is an `int` or a `dimension`."""
    return Tensor(_native.input(_name(name), _elements(shape), _type_name(dtype)))


def constant(values: npt.ArrayLike) -> Tensor:
    """A copy of `values`, which is compiled in. Python's floats become float32."""
    array = np.asarray(values)
    is_typed = isinstance(values, np.ndarray | np.generic)
    dtype = np.dtype(np.float32) if array.dtype.kind == "f" and not is_typed else array.dtype
    name = _type_name(dtype)
    array = np.array(array, dtype.newbyteorder("="), order="C")
    return Tensor(_native.constant(array.view(f"u{array.itemsize}"), name))


def compute(
    shape: Shape,
    element: Formula,
    *,
    name: str = "compute",
    schedule: Callable[[Schedule], None] | None = None,
) -> Tensor:
    """The tensor whose elements are `element(*indices)`, which has at most one reduction.

    Without a `schedule`, Burnish finds its own. With one, that function is called now, once for
    every setting of its knobs.
    """
    trace = None if schedule is None else partial(_trace, schedule)
    return Tensor(_native.compute(_name(name), _elements(shape), _formula(element), trace))


def model(inputs: Tensor | Sequence[Tensor], outputs: Tensor | Sequence[Tensor]) -> _model.Model:
    """A model to tune and compile, as `burnish.load` gives one."""
    return _model.Model(_native.source(_arrays(inputs), _arrays(outputs)), "of tensor expressions")


def where(condition: Operand, a: Operand, b: Operand) -> Expr:
    """`a` if the condition holds, or else `b`. A test of indices protects the other's reads."""
    return Expr(_native.where(_element(condition), _element(a), _element(b)))


def minimum(a: Operand, b: Operand) -> Expr:
    """The lesser, or NaN if either is."""
    return _apply("min", a, b)


def maximum(a: Operand, b: Operand) -> Expr:
    """The greater, or NaN if either is."""
    return _apply("max", a, b)


def abs(x: Operand) -> Expr:
    """The magnitude."""
    return _apply("abs", x)


def floor(x: Operand) -> Expr:
    """Rounds a float down."""
    return _apply("floor", x)


def ceil(x: Operand) -> Expr:
    """Rounds a float up."""
    return _apply("ceil", x)


def round(x: Operand) -> Expr:
    """Rounds a float to the nearest integer, and ties to the even one."""
    return _apply("round", x)


def sqrt(x: Operand) -> Expr:
    """The square root."""
    return _apply("sqrt", x)


def exp(x: Operand) -> Expr:
    """e to the power of `x`."""
    return _apply("exp", x)


def log(x: Operand) -> Expr:
    """The natural logarithm."""
    return _apply("log", x)


def sin(x: Operand) -> Expr:
    """The sine."""
    return _apply("sin", x)


def cos(x: Operand) -> Expr:
    """The cosine."""
    return _apply("cos", x)


def atan(x: Operand) -> Expr:
    """The arc tangent."""
    return _apply("atan", x)


def tanh(x: Operand) -> Expr:
    """The hyperbolic tangent."""
    return _apply("tanh", x)


def sigmoid(x: Operand) -> Expr:
    """1 / (1 + exp(-x))."""
    return _apply("sigmoid", x)


def erf(x: Operand) -> Expr:
    """The error function."""
    return _apply("erf", x)


def sum(extents: Shape, term: Formula) -> Expr:
    """Adds `term(*indices)` over axes of these extents, in any order."""
    return _reduce("sum", extents, term)


def prod(extents: Shape, term: Formula) -> Expr:
    """As `sum`, for the product."""
    return _reduce("product", extents, term)


def min(extents: Shape, term: Formula) -> Expr:
    """As `sum`, for the least term."""
    return _reduce("min", extents, term)


def max(extents: Shape, term: Formula) -> Expr:
    """As `sum`, for the greatest term."""
    return _reduce("max", extents, term)


def argmin(extents: Shape, term: Formula) -> Expr:
    """As `sum`, for the row-major position of the first least term, NaN aside."""
    return _reduce("first_min", extents, term)


def argmax(extents: Shape, term: Formula) -> Expr:
    """As `sum`, for the row-major position of the first greatest term, NaN aside."""
    return _reduce("first_max", extents, term)


def _stand_in(source: _core.Source, operators: Mapping[str, Operator]) -> None:
    """Has `operators` convert the nodes that they name. It is for `burnish.load`."""

    def adapted(name: str, define: Operator) -> Callable[[list[Any], dict[str, Any]], list[Any]]:
        def convert(inputs: list[Any], attributes: dict[str, Any]) -> list[Any]:
            try:
                return _arrays(define(*map(Tensor, inputs), **attributes))
            except Exception as error:
                error.add_note(f"in your operator for {name!r}")
                raise

        if not callable(define):
            raise TypeError(f"the operator for {name!r} must be a function, and is {define!r}")
        return convert

    named = _checked(operators, Mapping, "operators").items()  # type: ignore[type-abstract]
    _native.set_operators(source, {_name(name): adapted(name, define) for name, define in named})


def _checked(value: object, kind: type[_T], what: str) -> _T:
    if not isinstance(value, kind):
        raise TypeError(f"{what} must be a {kind.__name__}, and is {type(value).__name__}")
    return value


def _name(name: object) -> str:
    return _checked(name, str, "a name")


def _integer(value: object) -> int:
    if not isinstance(value, numbers.Integral):
        raise TypeError(f"expected an integer, and got {type(value).__name__}")
    if not -(2**63) <= int(value) < 2**63:
        raise OverflowError(f"{value} does not fit in int64")
    return int(value)


def _type_name(dtype: npt.DTypeLike) -> str:
    name = dtype if isinstance(dtype, str) and dtype in _TYPES else np.dtype(dtype).name
    if name not in _TYPES:
        raise TypeError(f"a tensor cannot hold {name}; it can hold {', '.join(_TYPES)}")
    return name


_HINTS = {
    Tensor: "; index it to get an element",
    type(None): "; a size that each run gives is a dimension()",
}


def _element(value: object) -> Any:
    if isinstance(value, Expr):
        return value._element
    if isinstance(value, bool | np.bool_):
        return _native.convert(_native.integer(int(value)), "bool")
    if isinstance(value, numbers.Integral):
        return _native.integer(_integer(value))
    if isinstance(value, numbers.Real):
        return _native.real(float(value))
    hint = _HINTS.get(type(value), "")
    raise TypeError(f"expected an expression or a number, and got {type(value).__name__}{hint}")


def _each(values: object) -> Sequence[object]:
    return values if isinstance(values, list | tuple) else [values]


def _elements(values: object) -> list[Any]:
    return [_element(value) for value in _each(values)]


def _arrays(tensors: object) -> list[Any]:
    return [_checked(tensor, Tensor, "each tensor")._array for tensor in _each(tensors)]


def _loops(*loops: object) -> list[Any]:
    return [_checked(loop, Loop, "a loop")._loop for loop in loops]


def _formula(function: Formula) -> Callable[[list[Any]], Any]:
    return lambda indices: _element(function(*map(Expr, indices)))


def _trace(schedule: Callable[[Schedule], None], tracer: Any) -> None:
    try:
        schedule(Schedule(tracer))
    except Exception as error:
        if knobs := tracer.knobs():
            error.add_note("with the knobs " + " ".join(f"{k}={v}" for k, v in knobs.items()))
        raise


def _apply(function: str, *arguments: object) -> Expr:
    return Expr(_native.apply(function, _elements(arguments)))


def _reduce(reducer: str, extents: Shape, term: Formula) -> Expr:
    if not callable(term):
        raise TypeError(
            "a reduction takes extents and a function of their indices; for two values, use "
            "minimum(), maximum(), `+` or `*`"
        )
    return Expr(_native.reduce(reducer, _elements(extents), _formula(term)))
