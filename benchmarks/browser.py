"""How the app feels in headless Chromium, without a GPU."""

import argparse
import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from PIL import Image

from benchmarks.harness import ROOT, Report
from explorer import samples
from tests.browser import chromium, new_page, served

# Milliseconds from an action until a Bokeh model has changed and its plot has been painted again.
_UNTIL_PAINTED = """async ([name, action]) => {
  const find = (wanted) => Bokeh.documents[0].get_model_by_name(wanted)
  const view = Bokeh.index.find_one(find(name)), glyph = find(name).renderers[0]
  const state = () => [glyph.data_source.data.image[0], glyph.glyph.color_mapper.palette]
  const before = state(), start = performance.now(), frame = () => new Promise(requestAnimationFrame)
  new Function("find", action)(find)
  while (state().every((part, i) => part === before[i])) await frame()
  do await frame(); while (!view.has_finished())
  await view.ready
  await frame()
  return performance.now() - start
}"""
_PAINTED = """() => { const m = window.Bokeh?.documents?.[0]?.get_model_by_name("outcome")
  return m && Bokeh.index.find_one(m)?.has_finished() && m.x_range.end > 2 }"""
_NEXT = "document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'ArrowRight', bubbles: true}))"
_SLIDES = [f"find('threshold').value = {k}/255" for k in range(30, 230, 20)]
_LOOKS = (2, 1, 0)  # Seconds spent on an image before stepping on.
_PARTS = ("start", "usual", "large")

# Milliseconds from a move of the brush until the scores have changed and a frame has been painted.
_STROKE = """async (canvas, [scores, x, y]) => {
  const before = scores.innerText, start = performance.now(), frame = () => new Promise(requestAnimationFrame)
  canvas.dispatchEvent(new PointerEvent("pointermove", {clientX: x, clientY: y}))
  while (scores.innerText === before) await frame()
  await frame()
  return performance.now() - start
}"""


class Cost(NamedTuple):
    """Seconds on the clock, and of CPU time, which other work on the machine moves far less."""

    seconds: float
    server: float
    browser: float


def brush(browser: Any, start: str) -> float:
    page = new_page(browser)
    with served() as url:
        page.goto(f"{url}?page=learn&lesson=sandbox")
        page.locator(".start select").select_option(label=start)
        time.sleep(2)
        canvas, scores = page.locator(".canvas"), page.locator(".scene").last.element_handle()
        scores = scores.evaluate_handle("scene => scene.shadowRoot.querySelector('.markup')")
        box = canvas.bounding_box()
        x, y = box["x"] + box["width"] / 4, box["y"] + 0.95 * box["height"]
        page.mouse.move(x, y)
        page.mouse.down()
        time.sleep(1)
        times = [canvas.evaluate(_STROKE, [scores, x + 25 * step, y]) for step in range(1, 12)]
    page.context.close()
    return statistics.median(times)


def cpu_seconds() -> np.ndarray:
    """What the server and the browser have used so far. A process that has ended no longer counts."""
    used = np.zeros(2)
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            used[int("python" not in process.name())] += sum(process.cpu_times()[:2])
    return used


def repaint(page: Any, actions: list[str], pause: float) -> Cost:
    """The median over the actions. CPU time includes the pause after each, in which the server may work ahead."""
    costs = []
    time.sleep(pause)
    for action in actions:
        before = cpu_seconds()
        seconds = page.evaluate(_UNTIL_PAINTED, ["outcome", action]) / 1000
        time.sleep(pause)
        costs.append((seconds, *(cpu_seconds() - before)))
    return Cost(*np.median(costs, axis=0))


@contextmanager
def opened(browser: Any, checkout: Path, kernels: str, *arguments: object) -> Iterator[tuple[Any, float, Cost]]:
    """A new server's page, the seconds until it showed anything, and the cost until it was painted."""
    page, environment = new_page(browser), os.environ | {"NUMBA_CACHE_DIR": kernels}
    page.set_default_timeout(300_000)  # A slow machine should give a slow figure.
    before, start = cpu_seconds(), time.perf_counter()
    with served(*arguments, cwd=checkout, env=environment) as url:
        page.goto(url, wait_until="commit")
        page.wait_for_function("document.body?.innerText.trim()", polling=25)
        answered = time.perf_counter() - start
        page.wait_for_function(_PAINTED, polling=25)
        yield page, answered, Cost(time.perf_counter() - start, *(cpu_seconds() - before))
    page.context.close()


def show(report: Report, what: str, cost: Cost, at_most: float | None = None) -> None:
    report.figure(what, cost.seconds, "s", at_most=at_most)
    report.figure("  the server's CPU time", cost.server, "s")
    report.figure("  the browser's", cost.browser, "s")


def start(report: Report, browser: Any, checkout: Path, rounds: int) -> None:
    """As `make run` starts it: on the samples, first with no kernel compiled, and then again."""
    runs = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as kernels:
            for _ in range(2):
                with opened(browser, checkout, kernels) as (_, answered, cost):
                    runs.append((answered, *cost))
    (answered, *first), (_, *later) = np.median(runs[::2], axis=0), np.median(runs[1::2], axis=0)
    show(report, "From the command to the first scores, with nothing compiled", Cost(*first))
    report.figure("  until the page says what it waits for", answered, "s")
    show(report, "The same, later", Cost(*later), at_most=6)
    report.figure("The first over the later", first[0] / later[0], "×", at_most=2)


def usual(report: Report, browser: Any, root: Path, kernels: str) -> None:
    with opened(browser, ROOT, kernels, root):
        pass  # Warms the kernels and the disk.
    with opened(browser, ROOT, kernels, root) as (page, _, cost):
        report.figure("From starting the process to the first paint", cost.seconds, "s", at_most=6)
        time.sleep(1)
        report.figure("Slider repaint", 1000 * repaint(page, _SLIDES, 0.3).seconds, "ms", at_most=150)
        report.figure("Next image", 1000 * repaint(page, [_NEXT] * 7, 0.6).seconds, "ms", at_most=500)
    for begin in ("Shape: Horse", "Sample: 01_horses"):
        report.figure(f"Brush stroke to scores, {begin}", brush(browser, begin), "ms", at_most=150)


def write_large_pairs(root: Path) -> Path:
    for source, target in (("gt", "gt"), ("pred/boundary-prior", "pred/large"), ("images", "images")):
        (root / target).mkdir(parents=True)
        for file in sorted((samples() / source).iterdir())[:2]:
            large = Image.open(file).resize((4096, 4096), Image.Resampling.BILINEAR)
            large = Image.fromarray(np.asarray(large) > 128) if source == "gt" else large
            large.save(root / target / file.name)
    return root


def large(report: Report, browser: Any, checkout: Path, root: Path, kernels: str) -> list[float]:
    """The seconds to the next image, after each of `_LOOKS`."""
    with opened(browser, checkout, kernels, root) as (page, _, _):
        time.sleep(1)
        report.figure("Slider repaint, 4096×4096", 1000 * repaint(page, _SLIDES, 0.3).seconds, "ms")
        steps = [repaint(page, [_NEXT] * 6, look) for look in _LOOKS]
    for look, step in zip(_LOOKS, steps, strict=True):
        show(report, f"Next image, 4096×4096, after {look} s on the last", step)
    return [step.seconds for step in steps]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=samples(), help="The data set for the usual actions.")
    parser.add_argument("--only", choices=_PARTS, nargs="+", default=_PARTS)
    parser.add_argument("--against", type=Path, help="A checkout of another version, to measure in the same run.")
    parser.add_argument("--rounds", type=int, default=3, help="How often to start with nothing compiled.")
    given, report = parser.parse_args(), Report()
    with chromium() as browser, tempfile.TemporaryDirectory() as folder:
        kernels = f"{folder}/kernels"
        if "start" in given.only:
            start(report, browser, ROOT, given.rounds)
        if "usual" in given.only:
            usual(report, browser, given.root.absolute(), kernels)
        if "large" in given.only:
            ours = large(report, browser, ROOT, pairs := write_large_pairs(Path(folder, "large")), kernels)
        if given.against:
            print(f"In {given.against}:")
            other = Report()  # Its misses are not ours.
            if "start" in given.only:
                start(other, browser, given.against, given.rounds)
            if "large" in given.only:
                theirs = large(other, browser, given.against, pairs, kernels)
                for look, own, its in zip(_LOOKS, ours, theirs, strict=True):
                    what = f"Our next image over its, after {look} s"
                    report.figure(what, own / its, "×", at_most=0.5 if look else None)
    report.finish()


if __name__ == "__main__":
    main()
