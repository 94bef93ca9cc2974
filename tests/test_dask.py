"""Training through joblib's Dask back end, on worker processes of this machine."""

import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import ExtraTreeRegressor

from balancing_nb import BalancingClassifier, BalancingRegressor, Network

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    where = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **where) as cluster,
        distributed.Client(cluster) as client,
    ):
        client.run(exec, "import balancing_nb")
        yield client


def on_cluster(model, X, y):
    with parallel_config(backend="dask"):
        return model.fit(X, y)


def hooked(hook):
    """A member that calls `hook` whenever it is fitted or run."""
    return make_pipeline(FunctionTransformer(lambda X: (hook(), X)[1]), Ridge())


def test_the_same_model_as_a_local_fit(client, frame):
    X, y = frame
    by_name = make_pipeline(make_column_transformer(("passthrough", ["size"])), Ridge())
    model = BalancingRegressor([Network(), ExtraTreeRegressor(), by_name], 9, random_state=0)
    expected = model.fit(X, y).predict_interval(X)
    with distributed.get_task_stream(client) as stream:
        assert np.array_equal(on_cluster(model, X, y).predict_interval(X), expected)
    assert sum("run_task" in str(task["key"]) for task in stream.data) == 7


def test_the_same_classifier_as_a_local_fit(client, frame):
    X, y = frame[0], np.where(frame[1] > 1, "high", "low")
    model = BalancingClassifier(n_estimators=8, random_state=0)
    expected = model.fit(X, y).predict_proba(X)
    assert np.array_equal(on_cluster(model, X, y).predict_proba(X), expected)


@pytest.mark.parametrize("as_frame", [False, True])
def test_the_table_reaches_each_worker_once(client, as_frame):
    def count_incoming_bytes(dask_worker):
        from distributed.comm import tcp, utils

        async def from_frames(frames, **options):
            dask_worker.bytes_in += sum(memoryview(frame).nbytes for frame in frames)
            return await utils.from_frames(frames, **options)

        dask_worker.bytes_in, tcp.from_frames = 0, from_frames

    X = np.random.default_rng(0).normal(size=(6000, 150))
    member = make_pipeline(make_column_transformer(("passthrough", ["c0"])), Ridge()) if as_frame else Ridge()
    one_copy = X.nbytes / 2 + X.nbytes * as_frame  # the encoded matrix, and the table itself for a pipeline
    client.run(count_incoming_bytes)
    on_cluster(BalancingRegressor(member, 20), pd.DataFrame(X).add_prefix("c") if as_frame else X, X[:, 0])
    copies = np.array(list(client.run(lambda dask_worker: dask_worker.bytes_in).values())) / one_copy
    assert len(copies) == 2 and (copies > 1).all() and (copies < 1.5).all(), copies


def test_an_interrupt_cancels_the_waiting_tasks(client, data, tmp_path):
    log, stop = tmp_path / "calls", threading.Event()

    def note():
        with log.open("a") as file:
            file.write(".")
        time.sleep(0.05)

    def interrupt():
        while not (log.exists() or stop.wait(0.01)):
            pass
        if not stop.is_set():
            signal.raise_signal(signal.SIGINT)

    model, previous = BalancingRegressor(hooked(note), 200), signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt).start()
    try:
        with pytest.raises(KeyboardInterrupt):
            on_cluster(model, *data)
    finally:
        stop.set()
        signal.signal(signal.SIGINT, previous)
    assert not hasattr(model, "weights_")
    assert on_cluster(BalancingRegressor(Ridge(), 4), *data).score(*data) > 0.5
    assert len(log.read_text()) < 40  # of 400


def test_a_fit_survives_the_loss_of_a_worker(client, data, tmp_path):
    def die_once(marker=str(tmp_path / "died"), caller=os.getpid()):  # noqa: B008
        if os.getpid() != caller:
            try:
                Path(marker).touch(exist_ok=False)
            except FileExistsError:
                return
            os._exit(1)  # the first worker to start, while it may hold the only copy of the table

    model = BalancingRegressor(hooked(die_once), 12, random_state=0)
    expected = model.fit(*data).predict(data[0])
    assert np.array_equal(on_cluster(model, *data).predict(data[0]), expected)
    assert (tmp_path / "died").exists()
