"""Each platform's quota rules, against worked cases and a plain limiter."""

import numpy as np
import pytest
from support import ONE_CALL, PLAIN, burst, fleet, sampled, written

import sim
from sim.models.catalog import find_model
from sim.models.data import facts
from sim.models.quotas import Platform, Quota, quota_for

CALL = [{"user": 2000, "text": 100}]  # on PLAIN it takes 1 + 0.2 + 1 seconds


def starts(platform, sessions=20, script=CALL, model=PLAIN, max_tokens="32k", **keys):
    scenario = written(script, {"cache": "off"}, model, max_tokens=max_tokens)
    keys = {"limits": {"tpm": "200k"}, "platform": platform, **keys}
    return list(burst(scenario, sessions, **keys).requests.start_s)


@pytest.mark.parametrize(
    ("platform", "at_once"),
    [
        ("bedrock", 200 // (2 + 32)),
        ("azure", 200 // (2 + 32)),
        ("openai", 200 // 32),
        ("anthropic", 20),
    ],
)
def test_max_tokens_is_reserved_when_a_request_starts(platform, at_once):
    model = "claude-sonnet-5" if platform == "bedrock" else PLAIN
    assert starts(platform, model=model).count(0) == at_once


def test_bedrock_gives_back_what_was_not_used_and_azure_does_not():
    # The sixth waits for the 4k that it lacks, at 200k a minute. Then five refunds arrive.
    assert starts("bedrock")[5:10] == pytest.approx([1.2, 2.2, 2.2, 2.2, 2.2])
    assert starts("azure")[5:8] == pytest.approx([1.2, 1.2 + 10.2, 1.2 + 20.4])


def test_with_no_max_tokens_bedrock_reserves_the_models_maximum_and_openai_nothing():
    assert starts("bedrock", max_tokens=None).count(0) == 200 // (2 + 64)
    assert starts("openai", 200, max_tokens=None).count(0) == 200 // 2


@pytest.mark.parametrize(
    ("platform", "model", "tokens"),
    [
        ("bedrock", "claude-sonnet-4-6", 5200 + 5 * 200),
        ("bedrock", "claude-opus-4-8", 5200 + 15 * 200),
        ("bedrock", "claude-sonnet-5", 5200 + 10 * 200),
        ({"base": "bedrock", "output_weight": 3}, "claude-sonnet-5", 5200 + 3 * 200),
        ("vertex-provisioned", "claude-sonnet-5", 1.25 * 5200 + 0.1 * 5000 + 5 * 200),
        ("openai", PLAIN, 5100 + 5200),
        ("azure", PLAIN, 5000 + 5200 + 2 * 5100),
        ("azure-provisioned", PLAIN, 5200 + 200),
    ],
)
def test_what_a_session_takes_from_tpm(platform, model, tokens):
    script = [{"user": 5000, "text": 100}, {"user": 100, "text": 100}]
    scenario = written(script, model=model, max_tokens=5100)
    result = sim.run(fleet(scenario, 60, platform=platform, limits={"tpm": "1M"}))
    assert result.summary.tpm_use_share[0] == pytest.approx(tokens / 1e6)


def test_a_429_uses_quota_only_where_the_platform_says_so():
    keys = {"on_limit": "retry", "limits": {"tpm": "60k"}, "max_tokens": "40k"}
    # The second finds 20k of the 40k that it needs. If its 429 takes that, it waits for all 40k.
    assert starts("openai", 2, **keys) == [0, 40]
    assert starts({"base": "openai", "charges_rejected": []}, 2, **keys) == [0, 20]


def test_azure_spreads_requests_over_the_minute():
    assert starts("azure", script=ONE_CALL, limits={"rpm": 600}).count(0) == 10


def plain_limiter(calls, per_minute, reserved, used):
    """Serve requests in order from one bucket, by stepping a clock. `used` replaces `reserved`."""
    tick_s, ticks, level, running, found = 0.002, 0, per_minute, [], []
    for call in calls.itertuples():
        while ticks * tick_s < call.asked_s or level < reserved(call):
            ticks += 1
            level = min(level + per_minute / 60 * tick_s, per_minute)
            while running and running[0][0] <= ticks * tick_s:
                level = min(level + running.pop(0)[1], per_minute)
        level -= reserved(call)
        found.append(ticks * tick_s)
        running = sorted([*running, (found[-1] + call.duration_s, reserved(call) - used(call))])
    return found


def uncached(call):
    return call.context_tokens - call.cache_read_tokens


@pytest.mark.parametrize(
    ("platform", "limit", "reserved", "used"),
    [
        ("openai", "tpm", lambda call: max(call.context_tokens, 16_000), None),
        ("azure", "tpm", lambda call: call.context_tokens + 16_000, None),
        (
            {"base": "bedrock", "output_weight": 15},
            "tpm",
            lambda call: call.context_tokens + 16_000,
            lambda call: uncached(call) + 15 * call.output_tokens,
        ),
        ("bedrock-mantle", "itpm", lambda call: uncached(call) + 16_000, uncached),
    ],
)
def test_start_times_match_a_plain_limiter(platform, limit, reserved, used):
    answer = {"median": 400, "p90": 2000, "max": 8000}
    keys = {"requests": 8, "steps": 2, "pause": 5, "answer": answer, "max_tokens": "16k"}
    # With a shared prefix, what a request reads would depend on when it starts.
    scenario = sampled(strategies={"none": {}}, model=PLAIN, system_prompt=0, **keys)
    per_minute = 50_000 if used else 200_000
    calls = burst(scenario, 15, platform=platform, limits={limit: per_minute}).requests
    calls = calls.assign(asked_s=(calls.start_s - calls.queue_s).round(6))
    calls = calls.sort_values(["asked_s", "start_s", "session"])
    assert (calls.queue_s > 0).mean() > 0.3
    expected = plain_limiter(calls, per_minute, reserved, used or reserved)
    assert np.abs(calls.start_s - expected).max() < 0.1


def test_refunds_that_overflow_the_bucket_can_overload_it():
    # Each uses 2.1k, a sixth of the limit at this rate. But it needs a nearly full bucket to start.
    scenario = written(CALL, {"cache": "off"}, max_tokens="64k")
    keys = {"platform": "bedrock", "limits": {"tpm": "66k"}, "warmup": 0}
    slow = PLAIN | {"speed": {"first_token": 30}}
    row = sim.run(fleet(scenario | {"model": slow}, 300, **keys)).summary.iloc[0]
    assert not row.stable


def test_models_share_a_pool_only_where_the_platform_pools_them():
    def pools(platform, *names):
        return {quota_for(find_model(name), None, Platform(base=platform)).pool for name in names}

    old, new = ("claude-opus-4-6", "claude-opus-4-7"), ("claude-opus-5", "claude-opus-5-5")
    assert [len(pools(each, *old)) for each in ("anthropic", "bedrock", "vertex")] == [1, 2, 2]
    assert [len(pools(each, *new)) for each in ("anthropic", "bedrock", "vertex")] == [2, 2, 1]


def test_the_report_says_what_is_second_hand_and_what_is_assumed():
    def said(model, platform="bedrock"):
        result = burst(written(CALL, model=model), 1, platform=platform)
        return " ".join(result.facts["assumed"])

    assert "Second hand for Bedrock" in said("claude-sonnet-5")
    assert "we found no figure" not in said("claude-sonnet-5")
    assert "we found no figure" in said("claude-sonnet-5-6")
    assert "we found no figure" not in said(
        "claude-sonnet-5-6", {"base": "bedrock", "output_weight": 5}
    )


def test_a_limit_that_the_platform_lacks_is_enforced_with_a_warning():
    result = burst(written(CALL), 2, platform="openai", limits={"itpm": 2000})
    assert list(result.requests.start_s) == pytest.approx([0, 60])
    assert "OpenAI limits plain by rpm and tpm" in " ".join(result.facts["warnings"])


def test_the_data_has_only_keys_that_are_read():
    known = {*Quota._fields, "shares_pools", "models", "match"}
    for rules in facts("quotas")["platforms"].values():
        for entry in (rules, *rules.get("models", ())):
            assert {*entry, *entry.get("assumed", ()), *entry.get("second_hand", ())} <= known


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"platform": "bedrok"}, "Did you mean 'bedrock'"),
        ({"platform": {"output_weight": 5}}, "platform.base"),
        ({"platform": "bedrock", "limits": "scale"}, r"not a tier of Bedrock.*tpm: 2M"),
        ({"platform": "openai", "limits": "tier 4"}, "no tier-4 tier limits are published"),
    ],
)
def test_bad_platforms(keys, cause):
    with pytest.raises(sim.InputError, match=cause):
        burst(written(CALL), 1, **keys)
