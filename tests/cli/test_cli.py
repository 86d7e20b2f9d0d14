"""The program as a user runs it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pytest
from log_lines import as_log
from support import ROOT, SCENARIOS, sampled

import sim
from sim.scenario.presets import presets

ENVIRONMENT = os.environ | {"COLUMNS": "80"}
PROGRAM = [sys.executable, "-m", "sim"]
SMALL_RUN = ["run", SCENARIOS / "chat.yaml", "--set", "sessions=500"]


@pytest.fixture(scope="module", autouse=True)
def compiled():
    """A program that compiles says so, and these tests read all that it says."""
    sim.run(SCENARIOS / "chat.yaml", set={"sessions": 2})


def ctxsim(folder, *arguments, status=0, **environment):
    done = subprocess.run(
        [*PROGRAM, *map(str, arguments)],
        cwd=folder,
        env=ENVIRONMENT | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def test_init_then_run(tmp_path):
    ctxsim(tmp_path, "init")
    assert "never overwritten" in ctxsim(tmp_path, "init", status=2).stderr
    lines = ctxsim(tmp_path, "run", "agent.yaml", "--set", "sessions=50").stdout.splitlines()
    assert re.match(r"Use \w+: it saves \d+% \(likely range", lines[0])
    assert max(map(len, lines[:-1])) <= 80
    assert "\x1b" not in "".join(lines)
    assert sim.load(tmp_path / "results").facts["sessions"] == 50


def test_help_lists_every_preset_and_imports_nothing_heavy(tmp_path):
    done = ctxsim(tmp_path, "init", "--help", PYTHONPROFILEIMPORTTIME="1")
    assert all(name in re.sub(r"-\s+", "-", done.stdout) for name in presets())
    assert not re.search(r"\| +(numpy|pandas|numba)$", done.stderr, re.MULTILINE)


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        (["models"], "models"),
        (["init", "chat"], "scenario"),
        (["run", "s.json", "--no-save"], "verdicts"),
        (["sweep", "s.json", "--vary", "workload.user_message={min: 1, max: 9},5k"], "flips"),
        (["optimize", "s.json", "--set", "optimize.edits=[compact, cache]"], "best"),
        (
            [
                "plan",
                "s.json",
                "--set",
                "fleet={arrivals: 20, duration: 1h, replications: 2, limits: {rpm: 30}}",
            ],
            "curves",
        ),
        (["replay", "log.csv", "--validate"], "validation"),
        (["fit", "log.csv"], "fitted_usd"),
    ],
    ids=lambda each: each[0] if isinstance(each, list) else "",
)
def test_json_is_one_document_and_nothing_else(tmp_path, arguments, key):
    (tmp_path / "s.json").write_text(json.dumps(sampled(20)))
    as_log(sim.run(sampled(8, {"none": {}})).requests, tmp_path / "log.csv")
    document = json.loads(ctxsim(tmp_path, *arguments, "--json").stdout)
    assert key in document
    if folder := document.get("folder"):
        assert repr(sim.load(tmp_path / folder))
    if arguments[0] == "fit":
        assert sim.run(tmp_path / "fitted.yaml").summary.cost_mean_usd[0] == pytest.approx(
            document[key]["mean"]
        )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.yaml"], "missing.yaml: no such file"),
        (["run", SCENARIOS / "agent.yaml", "--set", "sessions"], "expected key.path=value"),
        (["run", SCENARIOS / "agent.yaml", "--set", 'name="\\e[31m"'], "printable"),
        (["run", SCENARIOS / "agent.yaml", "--workers", "0"], "from 1 to"),
        (["sweep", SCENARIOS / "agent.yaml", "--vary", "cache="], "empty"),
        (["plan", SCENARIOS / "agent.yaml"], "plan needs one"),
        (["init", "agnet"], "Did you mean 'agent'"),
    ],
)
def test_bad_input_exits_2(tmp_path, arguments, message):
    done = ctxsim(tmp_path, *arguments, status=2)
    assert (message in done.stderr, done.stdout, list(tmp_path.iterdir())) == (True, "", [])


def test_an_unwritable_folder_still_shows_the_answer(tmp_path):
    (tmp_path / "taken").touch()
    done = ctxsim(tmp_path, *SMALL_RUN, "--out", "taken/results", status=1)
    assert done.stdout.startswith("Use ")
    assert "the result was not saved" in done.stderr


def test_two_runs_at_once_keep_both_results(tmp_path):
    command = [*PROGRAM, *SMALL_RUN]
    runs = [
        subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, stdout=subprocess.DEVNULL)
        for _ in range(2)
    ]
    assert [run.wait() for run in runs] == [0, 0]
    assert [len(sim.load(folder).summary) for folder in (tmp_path / "results").iterdir()] == [5, 5]


# Python enforces a cap on concurrency, so this fleet runs on processes, and not on threads.
CAPPED_FLEET = "fleet={arrivals: {burst: 300, concurrency: 9}, replications: 100}"


@pytest.mark.parametrize(
    ("job", "has_processes"),
    [
        (["run", SCENARIOS / "agent.yaml", "--set", "sessions=1M"], False),
        (["plan", SCENARIOS / "fleet.yaml"], False),
        (["run", SCENARIOS / "fleet.yaml", "--set", CAPPED_FLEET], True),
    ],
    ids=["threads", "plan", "processes"],
)
def test_ctrl_c_stops_everything_and_saves_nothing(tmp_path, job, has_processes):
    psutil = pytest.importorskip("psutil")
    command = [*PROGRAM, *job, "--workers", "2"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        env=ENVIRONMENT,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts its background jobs with Ctrl-C ignored, and children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        while "%" not in (line := run.stderr.readline()):
            assert line
        workers = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)
        assert (run.stderr.read().strip(), run.wait()) == ("Stopped.", 1)
    assert workers or not has_processes
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in psutil.wait_procs(workers, 30)[1])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("moment", ["importing", "compiling", "saving"])
def test_ctrl_c_at_any_moment_ends_without_a_traceback(tmp_path, moment):
    cache = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")} if moment == "compiling" else {}
    with subprocess.Popen(
        [*PROGRAM, "run", SCENARIOS / "agent.yaml"],
        cwd=tmp_path,
        env=ENVIRONMENT | cache | {"PYTHONPROFILEIMPORTTIME": "1"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        sign = {"importing": "typer", "compiling": "Compiling", "saving": "backend_agg"}[moment]
        while sign not in (line := run.stderr.readline()):
            assert line
        time.sleep(0.02 if moment == "importing" else 0.2)
        run.send_signal(signal.SIGINT)
        said = [line for line in run.stderr if not line.startswith("import time")]
        assert (said, run.wait()) == (["Stopped.\n"], 1)
    assert not list(tmp_path.glob("results/*"))


def test_the_result_is_saved_even_if_nobody_reads_the_output(tmp_path):
    command = [*PROGRAM, *SMALL_RUN]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, **pipes) as run:
        run.stdout.close()
        assert (run.stderr.read(), run.wait()) == (b"", 0)
    assert len(sim.load(tmp_path / "results").summary) == 5


PROBE = """
from sim.kernel.codes import SUMMARY_INSTRUCTION_TOKENS
from sim.kernel.jit import entry


@entry
def instruction_tokens():
    return SUMMARY_INSTRUCTION_TOKENS
"""


def test_an_edit_to_any_kernel_file_is_compiled_and_no_cache_folder_is_needed(tmp_path):
    """The copy of the kernel gains a tiny entry, since a real one takes seconds to compile."""
    shutil.copytree(ROOT / "sim", tmp_path / "sim", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "sim/kernel/probe.py").write_text(PROBE)
    code = "from sim.kernel.probe import instruction_tokens; print(instruction_tokens())"

    def tokens_and_whether_it_compiled(**environment):
        done = subprocess.run(
            [sys.executable, "-c", code],
            cwd=tmp_path,
            env=os.environ | {"NUMBA_CACHE_DIR": ""} | environment,
            capture_output=True,
            text=True,
            check=True,
        )
        return int(done.stdout), "Compiling" in done.stderr

    assert [tokens_and_whether_it_compiled() for _ in range(2)] == [(100, True), (100, False)]
    for cached in (tmp_path / "sim/kernel/__pycache__").glob("*.nb?"):
        cached.write_bytes(cached.read_bytes()[:100])
    assert [tokens_and_whether_it_compiled() for _ in range(2)] == [(100, True), (100, False)]
    codes = tmp_path / "sim/kernel/codes.py"
    codes.write_text(
        codes.read_text().replace("INSTRUCTION_TOKENS = 100", "INSTRUCTION_TOKENS = 7")
    )
    assert tokens_and_whether_it_compiled() == (7, True)
    # Even root cannot make a folder where a file is.
    shutil.rmtree(tmp_path / "sim/kernel/__pycache__")
    (tmp_path / "sim/kernel/__pycache__").touch()
    nowhere = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(codes / "cache"))
    assert tokens_and_whether_it_compiled(**nowhere) == (7, True)
