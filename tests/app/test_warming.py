"""A tab that opens while the kernels compile."""

import asyncio
import threading

import numba
import pytest
from tornado.httpclient import AsyncHTTPClient
from tornado.httpserver import HTTPServer
from tornado.routing import Rule
from tornado.testing import bind_unused_port
from tornado.web import Application, RequestHandler

from explorer.app import warming
from explorer.app.start import Start
from explorer.data.datasets.bundled import SAMPLE_SETS, samples
from explorer.evaluation.inputs import open_inputs
from explorer.metrics.catalogue import FAMILIES
from explorer.protocols.protocol import named


class App(RequestHandler):
    def get(self):
        self.write(f"The app at {self.request.query}")


@pytest.mark.parametrize("compiles", [True, False])
def test_it_is_told_at_once_and_only_if_there_is_compiling(compiles, monkeypatch):
    may_end, parts = threading.Event(), []

    def rehearse(*_):
        if compiles:
            numba.njit(lambda: 1)()
        may_end.wait(30 if compiles else 0.3)

    def received(part):
        parts.append((part.decode(), may_end.is_set()))
        may_end.set()

    async def visit():
        socket, port = bind_unused_port()
        server = HTTPServer(Application([Rule(warming.WarmUp(Start()), warming.Waiting), ("/", App)]))
        server.add_sockets([socket])
        await AsyncHTTPClient().fetch(f"http://127.0.0.1:{port}/?image=a%26b", streaming_callback=received)
        server.stop()

    monkeypatch.setattr(warming.WarmUp, "_rehearse", rehearse)
    asyncio.run(visit())
    if compiles:
        assert "Compiling the measures" in parts[0][0]
        assert "reload" not in parts[0][0]
        assert parts[-1] == ("<script>location.reload()</script>", True)
    else:
        assert parts == [("The app at image=a%26b", False)]


def test_the_second_process_s_script_runs():
    """Its failure would only cost time, so nothing else shows it."""
    exec(warming._ALL_BUT_WEIGHTED_F, {})


@pytest.mark.parametrize("name", ["maps", "labels", "classes"])
def test_a_rehearsal_ends_without_an_error(name):
    protocol = named(SAMPLE_SETS[name].protocol)
    start = Start(protocol, tuple(open_inputs(samples(name), protocol=protocol)))
    warm_up = warming.WarmUp(start)
    warm_up._thread.join()
    warm_up._rehearse(start)  # Here, where an error fails the test.
    assert warm_up.is_done


def test_every_family_has_samples_to_rehearse_on():
    assert {named(each.protocol).family for each in SAMPLE_SETS.values()} == set(FAMILIES)
