"""The base class and field types of configs, and their input from YAML files, options and keyword arguments."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails
from yaml import YAMLError

from bridge.core.errors import InputError, create_unknown_name_error
from bridge.core.numbers import reject_ambiguous_integer
from bridge.core.yaml_loader import normalize_key, normalize_keys, parse_yaml

MAX_CONFIG_BYTES = 1_000_000
MAX_STRENGTH = 25


def ensure_list(value: Any) -> list[Any]:
    """Return the items of a list, tuple or range as a list, and any other `value` as a list of one item."""
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _parse_number(value: Any) -> Any:
    """Convert a string to an int or a float, and reject a bool. pydantic validates all other types."""
    message = "must be a plain number, such as 90, 1.5 or 1e6"
    if isinstance(value, bool):
        raise ValueError(message)
    if not isinstance(value, str):
        return value
    try:
        return int(value) if value.isdigit() else float(value)
    except ValueError:
        raise ValueError(message) from None


def _parse_integer(value: Any) -> Any:
    if isinstance(value, str):
        reject_ambiguous_integer(value)
    return _parse_number(value)


def parse_reference(value: Any) -> str:
    """Return a name or a path as a string.

    A relative path object gets the prefix "./", so that it is never mistaken for a name. Unlike pydantic's `str`,
    this accepts a file name that is not valid Unicode.
    """
    if isinstance(value, os.PathLike):
        return os.path.join(".", value)
    if not isinstance(value, str) or not value:
        raise InputError(f"expected a name or a path, not {value!r}")
    return value


Reference = Annotated[str, PlainValidator(parse_reference)]
References = Annotated[list[Reference], BeforeValidator(ensure_list)]
Integer = Annotated[int, BeforeValidator(_parse_integer)]
Real = Annotated[float, BeforeValidator(_parse_number), Field(allow_inf_nan=False)]
PositiveInteger = Annotated[Integer, Field(ge=1)]
Fraction = Annotated[Real, Field(ge=0, le=1)]
PositiveReal = Annotated[Real, Field(gt=0)]
Points = Annotated[Integer, Field(ge=1, le=100_000)]
Strength = Annotated[Integer, Field(ge=0, le=MAX_STRENGTH)]
Seed = Annotated[Integer, Field(ge=0)]
Fps = Annotated[Integer, Field(ge=5, le=1_000_000)]


def _parse_handicap(value: Any) -> int | tuple[int, int]:
    items = value.split(",") if isinstance(value, str) else ensure_list(value)
    adapter = TypeAdapter(Annotated[list[Strength], Field(min_length=1, max_length=2)])
    try:
        strengths = adapter.validate_python(items)
    except ValidationError:
        raise ValueError(f"must be an integer from 0 to {MAX_STRENGTH}, or one for each bot, such as 0,13") from None
    return strengths[0] if len(strengths) == 1 else (strengths[0], strengths[1])


Handicap = Annotated[int | tuple[int, int], BeforeValidator(_parse_handicap)]  # one strength for both bots, or a pair


class Config(BaseModel):
    """The base class of all configs. A config is immutable.

    The values of `Literal` fields are case-insensitive, and None is an empty list or dict. The error for an unknown
    key or `Literal` value suggests the closest valid one.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _validate_keys_and_literals(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        values = dict(data)
        for key, value in values.items():
            if key not in cls.model_fields:
                raise create_unknown_name_error("setting", key, cls.model_fields)
            annotation = cls.model_fields[key].annotation
            generic_type = get_origin(annotation)
            if generic_type is Literal:
                values[key] = str(value).lower()
                if values[key] not in get_args(annotation):
                    raise create_unknown_name_error(key, value, get_args(annotation))
            elif generic_type in (list, dict) and value is None:
                values[key] = generic_type()
        return values


def validate_config[ConfigT: Config](config_class: type[ConfigT], *layers: Mapping[str, Any]) -> ConfigT:
    """Create a config from `layers` of values, of which a later one overrides an earlier one.

    Raises:
        InputError: A key or value is invalid.
    """
    values = {key: value for layer in layers for key, value in layer.items()}
    try:
        return config_class.model_validate(values)
    except ValidationError as error:
        raise InputError("; ".join(map(_format_validation_error, error.errors()))) from None


def _format_validation_error(details: ErrorDetails) -> str:
    message = details["msg"].removeprefix("Value error, ")
    key_path = ".".join(map(str, details["loc"]))
    if not key_path:
        return message
    if isinstance(details["input"], dict):
        return f"{key_path}: {message}"
    return f"{key_path}: {message} (got {details['input']!r})"


def normalize_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `options` that are not None, with their keys normalized at any depth."""
    return normalize_keys({key: value for key, value in options.items() if value is not None})


def parse_inline_options(text: str) -> dict[str, Any]:
    """Parse the options after the colon in a bot's name, such as `nodes=500,leaf=heuristic`. Values stay strings."""
    assignments = (assignment.partition("=") for assignment in text.split(",") if assignment)
    return normalize_options({key.strip(): value.strip() for key, _, value in assignments})


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a config file. Its keys are normalized, and its scalars stay strings for `validate_config` to parse.

    Raises:
        InputError: The file is unreadable, too large, invalid YAML, or not a mapping.
    """
    try:
        if path.stat().st_size > MAX_CONFIG_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_CONFIG_BYTES:,} bytes for a config")
        values = parse_yaml(path.read_text(encoding="utf-8-sig", errors="replace"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except YAMLError as error:
        raise InputError(f"{path} is not valid UTF-8 YAML: {error}") from None
    if not isinstance(values, dict | None):
        raise InputError(f"{path} must hold `key: value` lines")
    return values or {}


def parse_assignments(assignments: Sequence[str]) -> dict[str, Any]:
    """Parse the KEY=VALUE arguments of `--set`. Each VALUE is YAML, as in a config file."""
    values = {}
    for assignment in assignments:
        raw_key, separator, text = assignment.partition("=")
        key = normalize_key(raw_key.strip())
        if not separator or key in values:
            raise InputError(f"--set takes KEY=VALUE, once for each key, not {assignment!r}")
        try:
            values[key] = parse_yaml(text)
        except YAMLError as error:
            raise InputError(f"--set {key}: {text!r} is not a valid YAML value: {error}") from None
    return values
