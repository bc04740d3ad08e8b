"""What every section of a job has in common."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

T = TypeVar("T")


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @classmethod
    def types_by_key(cls) -> dict[str, Any]:
        return {field.alias or key: field.annotation for key, field in cls.model_fields.items()}

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, data: Any, info: ValidationInfo) -> Any:
        """The reader of job files passes itself as the context, to see each section before it is checked."""
        if callable(info.context) and isinstance(data, dict):
            info.context(cls, data)
        return data


def as_list(value: object) -> list:
    return list(value) if isinstance(value, list | tuple) else [value]


# A list that may also be written as a single value.
Listed = Annotated[tuple[T, ...], BeforeValidator(as_list)]
