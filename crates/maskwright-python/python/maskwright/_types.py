"""The forms that arguments take. They are described by what they do, so nothing is imported."""

from collections.abc import Iterable, Mapping
from typing import Any, Protocol, SupportsIndex, TypeAlias


class Array(Protocol):
    """A NumPy array or a torch tensor."""

    @property
    def shape(self) -> tuple[int, ...]: ...


class PydanticModel(Protocol):
    @classmethod
    def model_json_schema(cls, *, schema_generator: Any) -> dict[str, Any]: ...


class PydanticAdapter(Protocol):
    def json_schema(self, *, schema_generator: Any) -> dict[str, Any]: ...


class HasChatTemplate(Protocol):
    """A tokenizer or a processor of `transformers`."""

    @property
    def chat_template(self) -> str | Mapping[str, str] | None: ...


Json: TypeAlias = str | bytes | Mapping[str, Any]
Schema: TypeAlias = Json | bool | type[PydanticModel] | PydanticAdapter
Tokens: TypeAlias = Iterable[SupportsIndex]
Ids: TypeAlias = SupportsIndex | Tokens
