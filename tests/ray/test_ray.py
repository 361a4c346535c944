"""Tuning on a Ray cluster."""

import contextlib
import socket
from pathlib import Path
from unittest import mock

import logs
import psutil
import pytest
import ray
from harness import assert_match, onnx_runtime
from logs import CONV, LOG
from manual import examples, write_files
from networks import small_network
from package import burnish, run_script

from bench.pool.daemons import eventually


def processes(node, word):
    """Those of the `burnish` command."""
    found = []
    for process in node.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            if process.cmdline()[1:] == [word]:
                found.append(process)
    return found


def assert_whole(count):
    assert len(logs.trials()) == len(set(logs.trials())) == count
    assert [record for record in logs.records() if "failure" in record] == []


def test_a_node_is_lost_midway(cluster, capsys, monkeypatch):
    nodes = cluster.add_node(), cluster.add_node()
    m, seen, before = small_network(8), [], []

    def watch(trial):
        seen.append(trial)
        workers = {node: worker for node in nodes for worker in processes(node, "worker")}
        if not before and len(seen) >= 12 and len(workers) == 2:
            before.append(LOG.read_text().rpartition("\n")[0])
            cluster.kill(max(nodes, key=lambda node: sum(workers[node].cpu_times()[:2])))

    # Only this process's LLVM: the nodes have their own.
    built_here = mock.Mock(wraps=burnish._core.emit)
    monkeypatch.setattr(burnish._core, "emit", built_here)
    model = burnish.load(m.save())
    burnish.tune(model, LOG, trials=96, ray_address=cluster.address, callbacks=[watch])
    assert LOG.read_text().startswith(before[0])
    assert before[0].count('"schedule"') < 80
    assert len(seen) == 96
    assert built_here.call_count < 24
    assert_whole(96)
    messages = capsys.readouterr().err
    assert (messages.count("note: using Ray's node"), messages.count("note: lost Ray's node")) == (
        2,
        1,
    )
    assert not ray.is_initialized()

    module = burnish.compile(model, LOG, require_records=True)
    assert_match(module.run(m.feeds), onnx_runtime("model.onnx", m.feeds))


def test_like_nodes_are_held_whole_and_others_left_out(cluster, capsys):
    like = [cluster.add_node(), cluster.add_node()]
    larger = cluster.add_node(cpus=2)
    Path("broken/burnish").mkdir(parents=True)
    Path("broken/burnish/__init__.py").write_text("raise ImportError('not installed here')")
    cluster.add_node(PYTHONPATH=str(Path("broken").absolute()))
    free_cpus, is_measuring = [], set()

    def watch(_):
        free_cpus.append(ray.available_resources().get("CPU", 0))
        is_measuring.update(x for x in (*like, larger) if processes(x, "worker"))

    with ray.init(cluster.address, log_to_driver=False):
        burnish.tune(CONV, LOG, trials=20, ray_address="auto", ray_nodes=1, callbacks=[watch])
        assert free_cpus[-1] == 4
        eventually(lambda: ray.available_resources().get("CPU") == 5, 60)
        with pytest.raises(burnish.Error, match="this program is connected to Ray at"):
            burnish.tune(CONV, LOG, ray_address="127.0.0.1:1")
    assert is_measuring in ({like[0]}, {like[1]})
    assert capsys.readouterr().err.count("note: leaving out Ray's node") == 2
    assert_whole(20)


def test_ray_restarts_an_actor_and_a_late_node_takes_over(cluster, capsys):
    first, seen = cluster.add_node(), []

    def watch(trial):
        seen.append(trial)
        if len(seen) == 4:
            processes(first, "worker")[0].parent().kill()
        if len(seen) == 20:
            cluster.kill(first)
            cluster.add_node()

    burnish.tune(CONV, LOG, trials=40, ray_address=cluster.address, callbacks=[watch])
    assert_whole(40)
    assert capsys.readouterr().err.count("note: using Ray's node") == 3


def test_a_run_that_cannot_go_on_ends_and_resumes(cluster):
    on_ray = {"trials": 24, "ray_address": cluster.address}
    with pytest.raises(burnish.Error, match="no node has CPUs to offer"):
        burnish.tune(CONV, LOG, **on_ray)
    node = cluster.add_node()

    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        burnish.tune(CONV, LOG, callbacks=[interrupt], **on_ray)
    eventually(lambda: not processes(node, "worker"), 60)
    with pytest.raises(burnish.Error, match=r"timed out .* for a node of the Ray cluster"):
        burnish.tune(CONV, LOG, callbacks=[lambda _: cluster.kill(node)], rpc_timeout=10, **on_ray)
    finished = len(logs.trials())
    assert 2 <= finished < 24
    assert_whole(finished)


def test_the_manual(cluster):
    cluster.add_node()
    write_files()
    [example] = examples("ray.md", "python")
    run_script(example.replace("time_budget=1", "trials=4"))
    assert_whole(4)


def test_an_address_with_no_cluster_is_refused(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        for address in f"127.0.0.1:{silent.getsockname()[1]}", "local":
            with pytest.raises(burnish.Error, match="ray start --head"):
                burnish.tune(CONV, tmp_path / LOG, ray_address=address)
