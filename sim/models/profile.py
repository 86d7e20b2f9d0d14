"""What the simulator knows about a model."""

import math
from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr

from sim.base.errors import Problem, suggestion
from sim.base.units import (
    Bytes,
    Count,
    Dollars,
    Keyword,
    Name,
    Names,
    Positive,
    Seconds,
    Settings,
    Tokens,
)
from sim.models.data import facts

ThinkingMode = Annotated[Literal["off", "manual", "adaptive"], Keyword]
BillingOption = Literal["batch", "us_only", "fast", "flex"]
TOKEN_KINDS = ("input", "cache_read", "cache_write_5m", "cache_write_1h", "output")


def _platform_name(value: Any) -> str:
    name, known = str(value).strip().lower(), facts("quotas")["platforms"]
    if name not in known:
        raise Problem(f"unknown platform {name[:40]!r}. {suggestion(name, known)}")
    return name


PlatformName = Annotated[str, BeforeValidator(_platform_name)]


class Price(Settings):
    """USD per million tokens. A cache price that is left out follows `input`, as it does on the
    `base` model or on Claude. On any other model it equals `input`."""

    input: Dollars
    output: Dollars
    cache_read: Dollars
    cache_write_5m: Dollars
    cache_write_1h: Dollars

    def times(self, factor: float) -> Self:
        return self.model_copy(update={kind: getattr(self, kind) * factor for kind in TOKEN_KINDS})


class LongPrice(Price):
    """The prices of a whole request whose prompt is longer than `above`."""

    above: Tokens


class Speed(Settings):
    """How long a request takes."""

    first_token: Seconds = 1.5
    """Time to the first token of a fully cached prompt."""
    prefill: Positive = 11_000
    """How many uncached prompt tokens it reads in a second."""
    output: Positive = 80
    """Output tokens a second."""


class CacheRules(Settings):
    """How the vendor's prompt cache works; the defaults are Claude's."""

    short: Seconds = 300
    """The lifetime that `cache: 5m` selects."""
    long: Seconds = 3600
    """The lifetime that `cache: 1h` selects."""
    lookback_blocks: Tokens | None = 19
    """A cache entry is found only if at most this many blocks follow it."""
    lookback_calls: Tokens | None = None
    """A cache entry is found only if it is at most this many requests old."""
    step: Count = 1
    """Reads are whole multiples of this."""
    automatic: bool = False
    """Each request renews every shorter cache entry too."""
    best_effort: bool = False
    """The vendor promises no hit, so a miss in a log says nothing about the prompt."""
    charges_writes: bool = True
    """Cache writes have their own price. If not, they are billed as plain input."""


class ImageLimit(Settings):
    """A larger image is shrunk to fit."""

    side: Count = 2576
    """The longest side, in pixels."""
    tokens: Count = 4784
    """The most tokens of one image."""


class Profile(Settings):
    """A model: built in, or described inline or in a file."""

    name: Name
    """The model's id."""
    base: Name | None = None
    """A model whose figures fill every key left out."""
    aliases: Names = Field(default_factory=list)
    """Other ids that mean this model."""
    status: Name = "user's own"
    """Whether the model is current or retired."""
    window: Annotated[Count, Field(le=10**8)]
    """The context window, which holds the prompt and the output together."""
    max_input: Count | None = None
    """The largest prompt, where that is less than the window."""
    max_output: Count = 64_000
    """The cap on `max_tokens`."""
    price: Price | None = None
    long_price: LongPrice | None = None
    min_cacheable: Tokens = 1024
    """The smallest prompt that can be cached."""
    cache_rules: CacheRules = CacheRules.model_construct()
    thinking_modes: list[ThinkingMode] = Field(default=["adaptive", "manual", "off"], min_length=1)
    """The first is the default."""
    keeps_thinking: bool = True
    """Earlier turns' thinking stays in the prompt."""
    interleaves: bool = True
    """It can think between tool calls."""
    binds_thinking: bool = False
    """A client's edit invalidates the thinking after it."""
    context_aware: bool = False
    """It is told how much of its window is left."""
    task_budgets: bool = False
    """It can be given a task budget."""
    server_editing: bool = True
    """The API can clear tool uses and thinking."""
    server_compaction: bool = True
    """The API can compact as Anthropic's does, at a threshold or on demand."""
    openai_compaction: bool = False
    """The API can compact as OpenAI's does."""
    soft_overflow: bool = True
    """A request is accepted even if its prompt and `max_tokens` together exceed the window."""
    max_images: Tokens = 600
    """The most images and PDF pages in one request."""
    max_request_bytes: Bytes = 32_000_000
    """The largest request, in bytes."""
    image_limit: ImageLimit = ImageLimit.model_construct()
    tool_prompt: Tokens = 0
    """The hidden prompt that tools add; tool search cannot defer it."""
    tokenizer_ratio: Annotated[Positive, Field(le=100)] | None = None
    """Its tokens for a text, relative to Claude 4.6's. If left out, sizes are not converted."""
    us_only: bool = False
    """US-only inference is offered."""
    fast_mode: Positive | None = None
    """The price factor of fast mode, where it is offered. Some vendors call it priority."""
    flex: Positive | None = None
    """The price factor of flex processing, where it is offered."""
    speed: Speed = Speed.model_construct()
    platform: PlatformName | None = None
    """Whose quota rules apply, unless `fleet.platform` says. Default: its vendor's."""
    rate_limit_pool: Name | None = None
    """Models of one pool share their limits. Default: a pool of its own."""
    limits_reads: bool = False
    """Cache reads count toward the limits on tokens. Default: as on its platform."""
    source: str = "the user"
    """Where the figures come from."""
    checked: Name | None = None
    """The date on which the figures were checked."""
    assumed: dict[str, str] = Field(default_factory=dict)
    """Keys whose values are not published, each with the reason for its value."""

    _written: Any = PrivateAttr(None)

    @property
    def written(self) -> Any:
        """The id or the keys that this profile was made from."""
        return self._written or self.name

    @property
    def largest_prompt(self) -> int:
        return min(self.max_input or self.window, self.window)

    def price_factor(self, options: Collection[str]) -> float:
        factors = facts("platform")["price_factors"] | {"fast": self.fast_mode, "flex": self.flex}
        return math.prod(factors[option] or 1.0 for option in sorted(options))

    def offers(self, option: str) -> bool:
        """Whether this way of paying has a price on this model."""
        return bool({"fast": self.fast_mode, "flex": self.flex}.get(option, True))

    def billed(self, options: Collection[str]) -> "Profile":
        """This model with the prices and speed of some billing options, or of `regional`.

        Batches and fast mode have rate limits of their own, and so a pool of their own.
        """
        if not options or self.price is None:
            return self
        factor = self.price_factor(options)
        speedup = facts("platform")["fast_output_speedup"] if "fast" in options else 1
        own_pool = "".join(f" ({option})" for option in ("batch", "fast") if option in options)
        return self.model_copy(
            update={
                "price": self.price.times(factor),
                "long_price": self.long_price and self.long_price.times(factor),
                "rate_limit_pool": (self.rate_limit_pool or self.name) + own_pool,
                "speed": self.speed.model_copy(update={"output": self.speed.output * speedup}),
            }
        )

    def require_price(self) -> Price:
        if self.price is None:
            raise Problem(
                f"{self.name} has no published price. Give one: "
                f"{{base: {self.name}, price: {{input: ..., output: ...}}}}"
            )
        return self.price
