"""How the numerical kernels are compiled, and kept between runs.

numba builds the constants and helpers that a kernel names into its machine code, but its own cache
notices changes only in the kernel's file, and trusts whatever it finds on disk. The cache here
keeps a kernel for exactly as long as everything that went into it is the same.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core.caching import CompileResultCacheImpl, NullCache
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from .files import whole

__all__ = ["aligned", "empty_aligned", "inline", "inline_in_order", "kernel"]

F = TypeVar("F", bound=Callable[..., Any])

# Fused and reordered arithmetic, but with NaN and infinity honoured: they mark absent stars.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"arcp", "contract", "nsz", "reassoc"},
    "no_cfunc_wrapper": True,
}
_HELPER_OPTIONS: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True, **_OPTIONS}
_LINE_BYTES = 64
_SEAL_BYTES = hashlib.sha256().digest_size


def kernel(function: F) -> F:
    """Compile a function that runs without the GIL, and cache it if anywhere is writable."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # A read-only install with no home, as on many cluster nodes.
        compiled._cache = _Cache(function, compiled)
    return compiled


def inline(function: F) -> F:
    """Compile a helper that only kernels call."""
    return numba.njit(**_HELPER_OPTIONS)(function)


def inline_in_order(function: F) -> F:
    """Compile a helper whose sums keep their order, so that each lane of a loop rounds alike."""
    options = _HELPER_OPTIONS | {"fastmath": _OPTIONS["fastmath"] - {"reassoc"}}
    return numba.njit(**options)(function)


def empty_aligned(size: int) -> np.ndarray:
    """Return an empty single-precision array whose vectors do not straddle lines of the cache."""
    room = np.empty(size + _LINE_BYTES // 4, np.float32)
    start = (_LINE_BYTES - np.intp(room.ctypes.data) % _LINE_BYTES) // 4
    return room[start : start + size]


aligned = inline(empty_aligned)
"""The same, for kernels."""


class _Cache(NullCache):
    """One kernel's machine code, in numba's cache folder: a file for each signature and machine.

    A file starts with a seal, the digest of the kernel's ingredients and of the rest of the file.
    One that is stale or damaged fails the same check, and is compiled and written again.
    """

    def __init__(self, function: Callable, compiled: object) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._compiled = compiled
        self._format = CompileResultCacheImpl(function)

    @property
    def cache_path(self) -> str:
        return self._format.locator.get_cache_path()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Machine code needs only numba's allocator. Its own cache also loads the whole compiler.
        rtsys.initialize(target_context)
        try:
            contents = self._path(sig, target_context.codegen()).read_bytes()
        except OSError:
            return None
        seal, payload = contents[:_SEAL_BYTES], contents[_SEAL_BYTES:]
        if seal != self._seal(payload):
            return None
        return self._format.rebuild(target_context, pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if not self._format.check_cachable(cres):
            return
        payload = dumps(self._format.reduce(cres))
        # On a full disk the kernel still runs, and the next process compiles it again.
        with suppress(OSError), whole(self._path(sig, cres.codegen)) as partial:
            partial.write_bytes(self._seal(payload) + payload)

    def _path(self, signature: Any, codegen: Any) -> Path:
        variant = (signature, codegen.magic_tuple(), sys.implementation.cache_tag)
        digest = hashlib.sha256(repr(variant).encode()).hexdigest()
        return Path(self.cache_path, f"{self._name}-{digest[:16]}.nbc")

    def _seal(self, payload: bytes) -> bytes:
        ingredients = [numba.__version__, *_ingredients(self._compiled, (), set())]
        return hashlib.sha256(repr(ingredients).encode() + payload).digest()


def _ingredients(value: Any, names: tuple[str, ...], seen: set) -> Iterator[object]:
    """Yield all that compiled code takes from a value, as items whose `repr` is repeatable.

    `names` are those in the code that refers to the value, and so include any attribute of a
    module that it uses. `seen` has what is yielded already.
    """
    parts: list[object] = []
    if numba.extending.is_jitted(value):
        function = value.py_func
        yield function.__qualname__
        if function not in seen:
            seen.add(function)
            names = _names(function.__code__)
            parts = [function.__code__, function.__defaults__, value.targetoptions]
            parts += [cell.cell_contents for cell in function.__closure__ or ()]
            parts += _named(function.__globals__, names)
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        parts = list(value.co_consts)
    elif isinstance(value, ModuleType):
        if (value, names) not in seen:
            seen.add((value, names))
            parts = _named(vars(value), names)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple):
        yield len(value), getattr(value, "_fields", None)
        parts = list(value)
    elif isinstance(value, dict):
        parts = [(key, value[key]) for key in sorted(value)]
    elif isinstance(value, set | frozenset):
        yield sorted(map(repr, value))
    else:
        yield getattr(value, "__qualname__", value)  # A function's `repr` has its address.
    for part in parts:
        yield from _ingredients(part, names, seen)


def _names(code: CodeType) -> tuple[str, ...]:
    """Return the global and attribute names in some code, and in the code nested in it."""
    nested = [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    return (*code.co_names, *(name for inner in nested for name in _names(inner)))


def _named(namespace: dict[str, Any], names: tuple[str, ...]) -> list[object]:
    return [namespace[name] for name in names if name in namespace]
