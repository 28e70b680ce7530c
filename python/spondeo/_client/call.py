"""Makes a method that yields requests into one that a client runs, and tells type checkers what that gives."""

from __future__ import annotations

import functools
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, Concatenate, Generic, ParamSpec, TypeVar, overload

from .exchange import Exchange

if TYPE_CHECKING:
    from .awaiting import AsyncClient
    from .blocking import Client

P = ParamSpec("P")
T = TypeVar("T")


class Call(Generic[P, T]):
    """On a `Client` the method gives its result, and on an `AsyncClient` a coroutine for that."""

    def __init__(self, method: Callable[Concatenate[Any, P], Exchange[T]]) -> None:
        @functools.wraps(method)
        def run(client: Any, /, *arguments: P.args, **keywords: P.kwargs) -> Any:
            return client._run(method(client, *arguments, **keywords))

        self._function = run

    @overload
    def __get__(self, client: Client, owner: type | None = None) -> Callable[P, T]: ...
    @overload
    def __get__(self, client: AsyncClient, owner: type | None = None) -> Callable[P, Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, client: None, owner: type) -> Callable[..., Any]: ...
    def __get__(self, client: object, owner: type | None = None) -> Any:
        return self._function.__get__(client, owner)
