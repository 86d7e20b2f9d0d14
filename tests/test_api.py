"""Python's habits: plots on your axes, pickling, objects for settings, documented parameters."""

import inspect
import pickle
import runpy

import pandas as pd
import pytest
from log_lines import as_log
from matplotlib.figure import Figure
from support import ROOT, fleet, loop, sampled, written

import sim

REFERENCE = runpy.run_path(str(ROOT / "docs/make_api.py"))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    run = sim.run(sampled(20))
    log = tmp_path_factory.mktemp("logs") / "log.csv"
    as_log(sim.run(sampled(5, {"none": {}})).requests, log)
    return {
        "run": run,
        "sweep": sim.sweep(sampled(10), {"workload.requests": [20, 80]}),
        "sensitivity": sim.sensitivity(sampled(10)),
        "compare": sim.compare(sampled(10), set={"cache": "1h", "workload.answer": 900}),
        "optimize": sim.optimize(written(loop(30, 5000))),
        "plan": sim.plan(fleet(written(loop(3)), 30, limits={"rpm": 10})),
        "replay": sim.replay(log, validate=True),
        "loaded": sim.load(run.save(tmp_path_factory.mktemp("saved"))),
    }


KINDS = ["run", "compare", "sweep", "sensitivity", "optimize", "plan", "replay", "loaded"]


@pytest.mark.parametrize("kind", KINDS)
def test_a_result_pickles_whole(results, kind):
    result = results[kind]
    copy = pickle.loads(pickle.dumps(result))
    assert (repr(copy), copy.facts) == (repr(result), result.facts)
    for name in result.tables:
        pd.testing.assert_frame_equal(getattr(copy, name), getattr(result, name))
    pd.testing.assert_frame_equal(copy.trace(0), result.trace(0))


def test_a_result_with_a_lambda_for_a_strategy_pickles():
    result = sim.run(written(loop(3)), strategies={"mine": lambda history: sim.Summarise(10)})
    assert "compaction" in set(pickle.loads(pickle.dumps(result)).requests.kind)


@pytest.mark.parametrize("kind", KINDS)
def test_every_plot_draws_on_the_axes_given_and_leaves_the_others_alone(results, kind):
    for name in results[kind].plot:
        figure = Figure()
        mine, other = figure.subplots(1, 2)
        assert getattr(results[kind].plot, name)(ax=mine) is mine
        assert mine.has_data(), name
        assert not (other.has_data() or figure.legends or figure.texts), name


@pytest.mark.parametrize("name", ["context", "prompt", "cost", "tradeoff", "tokens"])
def test_a_plot_shows_only_the_strategy_asked_for(results, name):
    figure = results["run"].plot(name, strategy="none")
    figure.png()
    texts = [each.get_text() for each in figure.findobj(lambda each: hasattr(each, "get_text"))]
    assert any("none" in text for text in texts)
    assert not any("compact" in text for text in texts)
    with pytest.raises(sim.InputError, match="Did you mean 'compact'"):
        results["run"].plot(name, strategy="compakt")


def test_reordering_the_summary_does_not_change_the_answer():
    result = sim.run(sampled(20))
    before = repr(result)
    result.summary[:] = result.summary[::-1].to_numpy()
    assert result.summary.strategy[0] == "compact"
    assert repr(result) == before


def test_objects_stand_for_their_keys_even_under_set():
    keys = sampled(10)
    objects = keys | {
        "workload": sim.Workload(**keys["workload"]),
        "strategies": {name: sim.Strategy(**each) for name, each in keys["strategies"].items()},
    }
    changes = {"workload.answer": 900, "strategies.compact.compact.summary": "9k"}
    for given in (objects, sim.Scenario(**objects)):
        assert sim.run(given, set=changes).summary.equals(sim.run(keys, set=changes).summary)


def test_a_mistake_in_an_object_is_an_input_error_with_its_place():
    with pytest.raises(sim.InputError, match=r"^Strategy: compact.triger: .* mean 'trigger'"):
        sim.Strategy(compact={"triger": "80k"})


def test_the_python_reference_is_current_and_has_every_export():
    assert (ROOT / "docs/api.md").read_text() == REFERENCE["api"](), "run: python docs/make_api.py"
    assert set(" ".join(REFERENCE["GROUPS"].values()).split()) >= set(sim.__all__)


def test_every_public_function_documents_each_of_its_parameters():
    things = [getattr(sim, name) for name in sim.__all__] + [*REFERENCE["NOT_EXPORTED"].values()]
    classes = [x for x in things if inspect.isclass(x) and not hasattr(x, "model_fields")]
    methods = [member for each in classes for _, member in REFERENCE["members"](each)]
    made_by_users = [sim.Sessions, sim.Shrink, sim.Drop, sim.Summarise]
    for function in [*filter(inspect.isfunction, things + methods), *made_by_users]:
        documented = REFERENCE["described"](REFERENCE["parts"](function)[1].get("Args", ""))
        assert list(documented) == list(REFERENCE["signature"](function).parameters), function
