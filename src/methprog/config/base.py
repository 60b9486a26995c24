"""The base class of all settings, and the value types that they share."""

import operator
from functools import reduce
from typing import Annotated, Any, Self, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Discriminator,
    Field,
    PlainSerializer,
    Tag,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
)
from pydantic_core import PydanticCustomError

# The validation context of a file that a user wrote, as opposed to settings that the workflow serialised.
USER_INPUT = {"is_user_input": True}
TYPE_DESCRIPTIONS: dict[type, str] = {
    str: "text (put it in quotes)",
    list: "a list, as [a, b]",
    dict: "a mapping, as {key: value}",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
}
UNION_TAG_PREFIX = "type:"


class ConfigSection(BaseModel):
    """Immutable, strictly typed settings. An optional key that is absent is None."""

    model_config = ConfigDict(frozen=True, strict=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    @field_validator("*", mode="before")
    @classmethod
    def reject_empty_value(cls, value: Any, info: ValidationInfo) -> Any:
        """YAML reads `key:` as None, which must not pass for an absent key."""
        if value is None and info.context == USER_INPUT:
            raise PydanticCustomError("empty", "this is empty. Give it a value, or remove the key.")
        return value

    def to_dict(self) -> dict[str, Any]:
        """Return the settings as JSON data, without absent keys. Store keys are digests of this form."""
        return self.model_dump(mode="json", exclude_none=True)

    def replace(self, **changes: Any) -> Self:
        """Return a copy with the fields in `changes` replaced."""
        return self.model_copy(update=changes)


def _preserve_integer(value: Any, validate: ValidatorFunctionWrapHandler) -> float:
    """Keep 1 as 1 and not 1.0, which has another digest and another spelling in tables."""
    validate(value)
    return value


def _require_unique_items(items: list) -> list:
    if repeated_items := [item for index, item in enumerate(items) if item in items[:index]]:
        raise ValueError(f"{repeated_items[0]!r} is listed twice. Keep one.")
    return items


def _get_yaml_type(annotation: Any) -> type:
    """Return the Python type that YAML gives a value of `annotation`."""
    origin = get_origin(annotation) or annotation
    if origin is Annotated:
        return _get_yaml_type(get_args(annotation)[0])
    if not isinstance(origin, type):  # a Literal
        return type(get_args(annotation)[0])
    return dict if issubclass(origin, BaseModel) else origin


class SelectByType:
    """Marks a union whose member is selected by the type of the value, so that only that member's errors are shown."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        members = {_get_yaml_type(member): member for member in get_args(source)}

        def select_tag(value: Any) -> str:
            value_type = dict if isinstance(value, BaseModel) else type(value)
            if value_type is int and int not in members:
                value_type = float
            return UNION_TAG_PREFIX + value_type.__name__

        discriminator = Discriminator(
            select_tag,
            custom_error_type="union_type",
            custom_error_message=" or ".join(TYPE_DESCRIPTIONS[member_type] for member_type in members),
        )
        tagged_members = (
            Annotated[member, Tag(UNION_TAG_PREFIX + member_type.__name__)] for member_type, member in members.items()
        )
        return handler.generate_schema(Annotated[reduce(operator.or_, tagged_members), discriminator])


class NumberRange:
    """Marks a finite number within `bounds`, which are pydantic's ge, gt, le and lt."""

    def __init__(self, **bounds: Any) -> None:
        self.bounds = bounds

    def __get_pydantic_core_schema__(self, _source: Any, handler: Any) -> Any:
        serialiser = PlainSerializer(lambda value: value, Any)
        return handler.generate_schema(
            Annotated[float, Field(**self.bounds), WrapValidator(_preserve_integer), serialiser]
        )


class UniqueItems:
    """Marks a list in which no item may be repeated."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return AfterValidator(_require_unique_items).__get_pydantic_core_schema__(source, handler)

    def __get_pydantic_json_schema__(self, core_schema: Any, handler: Any) -> dict[str, Any]:
        return handler(core_schema) | {"uniqueItems": True}


FiniteNumber = Annotated[float, NumberRange()]
NonNegativeNumber = Annotated[float, NumberRange(ge=0)]
PositiveNumber = Annotated[float, NumberRange(gt=0)]
Fraction = Annotated[float, NumberRange(ge=0, le=1)]
PositiveFraction = Annotated[float, NumberRange(gt=0, le=1)]
NonNegativeInteger = Annotated[int, Field(ge=0)]
PositiveInteger = Annotated[int, Field(ge=1)]
Names = Annotated[list[str], UniqueItems()]
