"""Loading the kernels while the browser starts, and telling the browser when they must first be compiled.

The app answers from one thread, so a tab that opened during the compiling would stay blank until its end.
"""

import asyncio
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from numba.core import event
from tornado.httputil import HTTPServerRequest
from tornado.iostream import StreamClosedError
from tornado.routing import Matcher
from tornado.web import RequestHandler

from explorer._static import static
from explorer.app.start import Start
from explorer.data.datasets.bundled import SAMPLE_SETS, samples
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.running.records import Job, score_cases
from explorer.evaluation.running.workers import default_jobs
from explorer.metrics import error_breakdown, weighted_f
from explorer.metrics.maps.pair import MapPair
from explorer.protocols.protocol import named

_POLL_SECONDS = 0.02
_ABOVE_PACKAGE = Path(__file__).parents[2]  # From there, Python imports this very copy.
_ALL_BUT_WEIGHTED_F = """
import numpy as np
from explorer.metrics import error_breakdown
error_breakdown(np.eye(4, dtype=np.uint8) * 200, np.tri(4, dtype=bool), measures=["s_measure", "max_e"])
"""


class WarmUp(Matcher):
    """Matches requests for the app until the kernels are ready."""

    def __init__(self, start: Start) -> None:
        self._compilations = event.RecordingListener()
        self._thread = threading.Thread(target=self._run, args=(start,), daemon=True)
        self._thread.start()

    @property
    def is_done(self) -> bool:
        return not self._thread.is_alive()

    @property
    def has_compiled(self) -> bool:
        return bool(self._compilations.buffer)

    def match(self, request: HTTPServerRequest) -> dict[str, Any] | None:
        waits = request.path == "/" and request.method == "GET" and not self.is_done
        return {"target_kwargs": {"warm_up": self}} if waits else None

    def _run(self, start: Start) -> None:
        with event.install_listener("numba:compile", self._compilations):
            self._rehearse(start)

    def _rehearse(self, start: Start) -> None:
        """Call the kernels that the first page will."""
        family = start.protocol._family
        if family.scores_grey_maps:
            self._rehearse_maps()
        elif start.datasets:
            name = next(name for name, each in SAMPLE_SETS.items() if named(each.protocol)._family is family)
            protocol = named(SAMPLE_SETS[name].protocol)
            [dataset] = open_inputs(samples(name), protocol=protocol)
            score_cases(Job.of(protocol._settled(dataset)), dataset.cases[:1])

    def _rehearse_maps(self) -> None:
        """Numba compiles one kernel at a time. Weighted F's are half the work, so a second process takes the rest."""
        pred, gt = np.eye(4, dtype=np.uint8) * 200, np.tri(4, dtype=np.uint8) * 255
        MapPair.of(pred, gt)
        with ExitStack() as others:
            if self._is_filling_cache and default_jobs() > 1:
                with suppress(OSError):  # Whatever it leaves undone is compiled below.
                    command, quiet = [sys.executable, "-c", _ALL_BUT_WEIGHTED_F], subprocess.DEVNULL
                    others.enter_context(subprocess.Popen(command, cwd=_ABOVE_PACKAGE, stdout=quiet, stderr=quiet))
            weighted_f(pred, gt)
            import_module("explorer.app.audit.maps.view")
        error_breakdown(pred, gt, measures=["s_measure", "max_e"])

    @property
    def _is_filling_cache(self) -> bool:
        return any(started.data["dispatcher"].stats.cache_path for _, started in self._compilations.buffer)


class Waiting(RequestHandler):
    """One answer, sent in two parts: why the app is not there yet, and then the order to load it."""

    def initialize(self, warm_up: WarmUp) -> None:
        self._warm_up = warm_up

    async def get(self) -> None:
        self.set_header("Cache-Control", "no-store")
        while not (self._warm_up.is_done or self._warm_up.has_compiled):
            await asyncio.sleep(_POLL_SECONDS)
        if self._warm_up.is_done:
            return self.redirect(f"./?{self.request.query}" if self.request.query else "./")
        self.set_header("X-Accel-Buffering", "no")  # Or nginx would hold the first part back.
        self.write(Template(static("waiting.html")).substitute(tokens=static("tokens.css")))
        with suppress(StreamClosedError):
            await self.flush()
        while not self._warm_up.is_done:
            await asyncio.sleep(_POLL_SECONDS)
        self.write("<script>location.reload()</script>")
