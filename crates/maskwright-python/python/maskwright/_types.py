"""The forms that arguments take. They are described by what they do, so nothing is imported."""

from collections.abc import Iterable
from typing import Any, Protocol, SupportsIndex, TypeAlias


class Array(Protocol):
    """A NumPy array or a torch tensor."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class PydanticModel(Protocol):
    @classmethod
    def model_json_schema(cls) -> dict[str, Any]: ...


class PydanticAdapter(Protocol):
    def json_schema(self) -> dict[str, Any]: ...


Json: TypeAlias = str | bytes | dict[str, Any]
Schema: TypeAlias = Json | bool | type[PydanticModel] | PydanticAdapter
Tokens: TypeAlias = Iterable[SupportsIndex]
Ids: TypeAlias = SupportsIndex | Tokens
