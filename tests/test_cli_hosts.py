"""Damaged caches, Ctrl-C, narrow or closed output, and the memory of a batch job."""

import _thread
import importlib.util
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core import event
from scipy import spatial
from typer.testing import CliRunner

import mutuality as mu
from mutuality import limits
from mutuality.cli.app import app
from mutuality.kernels import jit

PENGUINS = Path(__file__).parents[1] / "examples" / "penguins.csv"
JOB = [sys.executable, "-m", "mutuality", "matrix", PENGUINS, "--estimator", "ksg"]


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Makes a small kernel as a new process would, with a cache of its own."""
    monkeypatch.setattr(jit, "KERNELS", [])
    monkeypatch.setattr(jit._Cache, "has_failed", False)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    (path := tmp_path / "doubling.py").write_text("def double(x):\n    return 2 * x\n")

    def make():
        spec = importlib.util.spec_from_file_location("doubling", path)
        monkeypatch.setitem(sys.modules, "doubling", importlib.util.module_from_spec(spec))
        spec.loader.exec_module(sys.modules["doubling"])
        return jit.kernel(sys.modules["doubling"].double)

    return make


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda old: old[:40], lambda old: old[::-1]])
def test_a_damaged_cache_is_mended(fresh_kernel, tmp_path, ending, damage):
    fresh_kernel()(1)
    (path,) = tmp_path.rglob(f"*.{ending}")
    path.write_bytes(damage(path.read_bytes()))
    assert fresh_kernel()(2) == 4
    mended = fresh_kernel()
    assert (mended(3), mended.stats.cache_hits.total()) == (6, 1)


def test_a_cache_that_cannot_be_written_only_costs_time(fresh_kernel, tmp_path, caplog):
    fresh_kernel()(1)
    (path,) = tmp_path.rglob("*.nbi")
    path.unlink()
    path.mkdir()  # a folder in the way stops even the superuser
    assert fresh_kernel()(2) == 4
    assert "could not keep" in caplog.text
    assert jit.cache_folder() is None


def test_ctrl_c_inside_the_compiler_is_raised_after_it(fresh_kernel):
    class Presser(event.Listener):
        def on_start(self, compiling):
            if compiling.data["dispatcher"] is kernel.body:
                signal.raise_signal(signal.SIGINT)

        def on_end(self, _):
            pass

    kernel, before = fresh_kernel(), signal.signal(signal.SIGINT, signal.default_int_handler)
    with event.install_listener("numba:compile", Presser()), pytest.raises(KeyboardInterrupt):
        kernel(1)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    assert kernel.signatures


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_ends_the_first_job_without_a_word(tmp_path):
    with subprocess.Popen(
        JOB,
        env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)},
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as job:
        assert any("is compiling" in line for line in job.stderr)
        job.send_signal(signal.SIGINT)
        assert (job.stderr.read(), job.wait()) == ("", 130)


@pytest.mark.skipif(os.name != "posix", reason="needs pipes that break")
def test_a_closed_pipe_is_no_error():
    with subprocess.Popen(JOB, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        job.stdout.close()
        assert all(line.startswith(("note:", "mutuality is")) for line in job.stderr)
        assert job.wait() == 0


@pytest.mark.skipif(os.name != "posix", reason="needs pipes that break")
def test_nor_is_it_for_the_help():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*JOB[:3], "--help"], stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize(("stream", "file"), [("stdout", str(PENGUINS)), ("stdin", "-")])
def test_a_closed_stream_is_named(monkeypatch, capsys, stream, file):
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)  # as Python has it after >&- or <&-
        assert app(["matrix", file, "--estimator", "ksg"], standalone_mode=False) == 1
    assert "is closed" in capsys.readouterr().err


def test_ctrl_c_stops_a_divergence_at_its_next_step(monkeypatch):
    searched = []

    class Tree(spatial.KDTree):
        def query(self, points, *arguments, **options):
            searched.append(len(points))
            if len(searched) == 1:
                _thread.interrupt_main()
            return super().query(points, *arguments, **options)

    monkeypatch.setattr(spatial, "KDTree", Tree)
    p, q = np.random.default_rng(0).normal(size=(2, 20_000, 10))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        mu.divergence(p, q, estimator="ksg", workers=2)
    signal.signal(signal.SIGINT, before)
    assert sum(searched) < len(p) / 2


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_output_in_an_encoding_that_lacks_our_signs(tmp_path, encoding):
    path = tmp_path / "twins.csv"
    path.write_text("β,b\n" + "".join(f"{i * i % 101},{i * i % 101}\n" for i in range(50)), "utf-8")
    result = CliRunner(charset=encoding).invoke(app, ["matrix", str(path)])
    assert result.exit_code == 0
    assert ">=" in result.stdout
    assert r"\u03b2" in result.stdout


@pytest.mark.parametrize(
    ("membership", "file"),
    [
        ("0::/slurm/job_7/step_0/task_0", "slurm/job_7/memory.max"),
        ("5:cpu:/\n4:memory:/slurm/job_7/step_0", "memory/slurm/job_7/memory.limit_in_bytes"),
        ("4:memory:/docker/unseen", "memory/memory.limit_in_bytes"),
    ],
)
def test_the_memory_of_a_batch_job_or_container_binds(tmp_path, monkeypatch, membership, file):
    monkeypatch.setattr(limits, "_OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_ALL_CGROUPS", tmp_path)
    (tmp_path / "own").write_text(membership + "\n")
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text("max\n")
    limits.require_memory(6e7, "the job")
    (tmp_path / file).write_text("50000000\n")
    with pytest.raises(MemoryError, match="the job needs"):
        limits.require_memory(6e7, "the job")
