"""Values as people write them: `4k`, `90s`, `10%`, `$0.01`, `1920x1080`."""

import math
import re
from collections.abc import Mapping
from numbers import Real
from reprlib import repr as short
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from sim.base.documents import Origin
from sim.base.errors import Problem, suggestion

MAX_TOKENS = 10**9
MAX_SECONDS = 366 * 86400.0

_NUMBER = re.compile(
    r"([+-]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+(?:_\d+)*)?(?:\.\d*)?(?:e[+-]?\d+)?)\s*([a-z%]*)"
)
_MULTIPLES = {"": 1, "k": 1e3, "m": 1e6, "b": 1e9}
_BYTES = {"": 1, "b": 1, "k": 1e3, "kb": 1e3, "m": 1e6, "mb": 1e6}
_TIME_UNITS = {
    0.001: ("ms",),
    1: ("", "s", "sec", "secs", "second", "seconds"),
    60: ("m", "min", "mins", "minute", "minutes"),
    3600: ("h", "hr", "hrs", "hour", "hours"),
    86400: ("d", "day", "days"),
}
_SECONDS = {name: seconds for seconds, names in _TIME_UNITS.items() for name in names}


def _quantity(value: object, units: Mapping[str, float], example: str, most: float) -> float:
    number = math.nan
    try:
        if isinstance(value, Real) and not isinstance(value, bool):
            number = float(value)
        elif isinstance(value, str) and (match := _NUMBER.fullmatch(value.strip().lower())):
            number = round(float(match[1].replace(",", "")) * units[match[2]], 12)
    except OverflowError:
        number = math.inf
    except (KeyError, ValueError):
        pass
    if math.isnan(number):
        raise Problem(f"{short(value)} is not {example}.")
    if number < 0:
        raise Problem(f"{short(value)} is negative; use 0 or more.")
    if number > most:
        raise Problem(f"{short(value)} is over the limit of {most:,.0f}.")
    return number


def amount(value: object) -> float:
    return _quantity(value, _MULTIPLES, "a number such as 4000, 4k or 1.5M", 1e15)


def size(value: object) -> float:
    return _quantity(value, _MULTIPLES, "a number such as 4000, 4k or 1.5M", MAX_TOKENS)


def tokens(value: object) -> int:
    number = size(value)
    if abs(number - round(number)) > 1e-6:
        raise Problem(f"{short(value)} is not a whole number. Thousands are written 4000 or 4k.")
    return round(number)


def at_least_one(value: object) -> int:
    if (number := tokens(value)) < 1:
        raise Problem("must be at least 1.")
    return number


def positive(value: object) -> float:
    if (number := amount(value)) < 1e-6:
        raise Problem("must be above 0.")
    return number


def seconds(value: object) -> float:
    return _quantity(value, _SECONDS, "a time such as 90, 90s, 5m or 1h", MAX_SECONDS)


def share(value: object) -> float:
    number = _quantity(value, {"": 1, "%": 0.01}, "a share such as 0.1 or 10%", math.inf)
    if number > 1:
        hint = "" if "%" in str(value) else f" Did you mean {value}%?"
        raise Problem(f"{short(value)} is more than 100%.{hint}")
    return number


def weight(value: object) -> float:
    return _quantity(value, {"": 1, "%": 0.01}, "a weight such as 3 or 30%", 1e12)


def dollars(value: object) -> float:
    plain = value.strip().removeprefix("$") if isinstance(value, str) else value
    return _quantity(plain, {"": 1}, "a price in dollars, such as 0.30", 1e6)


def byte_count(value: object) -> int:
    return round(_quantity(value, _BYTES, "a size such as 300KB or 2MB", 1e12))


def pixels(value: object) -> tuple[int, int]:
    text = "x".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if not (match := re.fullmatch(r"\s*([1-9]\d{0,5})\s*[xX×*]\s*([1-9]\d{0,5})\s*", text)):
        raise Problem(f"{short(value)} is not a size in pixels, such as 1920x1080.")
    return int(match[1]), int(match[2])


def word(value: object) -> object:
    """Accept a keyword in any letter case, and `no` or `false` for `off`."""
    if value is False:
        return "off"
    if isinstance(value, str):
        text = value.strip().lower()
        return "off" if text in ("no", "false", "none", "disabled") else text
    return value


def text(value: object) -> object:
    """Turn a name back into text where YAML read it as a number or a date."""
    if isinstance(value, dict | list) or value is None:
        return value
    name = str(value)
    if not name.replace("\u200d", "").isprintable() or not 0 < len(name.strip()) <= 200:
        raise Problem(f"{short(name)} cannot be a name: use 1 to 200 printable characters.")
    return name


def listed(value: object) -> object:
    """Accept a single item in place of a list."""
    return value if isinstance(value, list | tuple) else [value]


def text_for(parse: Any) -> Any:
    """The type of the text that `parse` reads. The JSON Schema then says which unit it is in."""
    is_marked = parse in (seconds, share, weight, dollars)
    return Annotated[str, Field(json_schema_extra={"unit": parse.__name__})] if is_marked else str


def _written(parse: Any) -> BeforeValidator:
    return BeforeValidator(parse, json_schema_input_type=float | text_for(parse))


def slider(title: str, low: float, high: float, default: Any = None) -> Any:
    """Declare a key that forms show first, with a slider over its usual values."""
    return Field(default, title=title, json_schema_extra={"usual": [low, high]})


Tokens = Annotated[int, _written(tokens)]
Count = Annotated[int, _written(at_least_one)]
Positive = Annotated[float, _written(positive)]
Seconds = Annotated[float, _written(seconds)]
Share = Annotated[float, _written(share)]
Weight = Annotated[float, _written(weight)]
Dollars = Annotated[float, _written(dollars)]
Bytes = Annotated[int, _written(byte_count)]
Pixels = Annotated[tuple[int, int], BeforeValidator(pixels, json_schema_input_type=str)]
Name = Annotated[str, BeforeValidator(text)]
Names = Annotated[list[Name], BeforeValidator(listed, json_schema_input_type=str | list[str])]
Keyword = BeforeValidator(word)


class Settings(BaseModel):
    """A frozen group of keys that rejects any other, and suggests the nearest.

    The docstring under each key describes it in the JSON Schema and in the manual.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def __init__(self, /, **keys: Any) -> None:
        with Origin(type(self).__name__).located():
            super().__init__(**keys)

    # Without this, pydantic would build nested groups through it, and lose their key paths.
    __init__.__pydantic_base_init__ = True  # type: ignore[attr-defined]

    @classmethod
    def expand(cls, value: Any) -> Any:
        """Turn a shorthand into the mapping that it stands for."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        value = cls.expand({} if value is None else value)
        if isinstance(value, dict):
            for key in value:
                if key not in cls.model_fields:
                    raise Problem(f"unknown key. {suggestion(str(key), cls.model_fields)}", key)
        return value

    def written(self) -> dict[str, Any]:
        """The keys that were given, in a form that validates to the same settings."""
        return self.model_dump(exclude_unset=True)

    def was_set(self, key: str) -> bool:
        return key in self.model_fields_set
