"""One tab of the app, driven as a user would: in this process, or in a browser."""

import base64
import html
import json
import re
from concurrent.futures import Future

import nibabel
import numpy as np
from playwright.sync_api import expect

from explorer.app.components import Markup
from explorer.app.data.chooser import Chooser
from explorer.app.shell import Shell
from explorer.app.task import Task
from explorer.errors import ExplorerError
from explorer.evaluation.running.workers import Workers


def make_volumes(root, spacing, methods=("near", "far")):
    for index in range(2):
        gt = np.zeros((14, 12, 9), np.uint8)
        gt[2 : 7 + index, 2:7, 1:4], gt[9:12, 3:8, 2:5] = 1, 2
        sides = {"gt": gt} | {f"pred/{name}": np.roll(gt, (1, shift), (0, 2)) for shift, name in enumerate(methods, 1)}
        for side, labels in sides.items():
            (root / side).mkdir(parents=True, exist_ok=True)
            nibabel.save(nibabel.Nifti1Image(labels, np.diag([*spacing, 1])), root / side / f"{index}.nii.gz")
    return root


def as_dropped(*paths):
    """Each file's name as a browser gives it, with its content."""
    files = [(path, file) for path in paths for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]
    return [
        (file.relative_to(path.parent).as_posix(), base64.b64encode(file.read_bytes()).decode())
        for path, file in files
        if file.is_file()
    ]


def run_tasks_at_once(monkeypatch):
    def start(self, label, work, then):
        self.drop()
        future = Future()
        try:
            future.set_result(work(Workers()))
        except ExplorerError as error:
            future.set_exception(error)
        self._finish(future, then)

    monkeypatch.setattr(Task, "start", start)


def _visible(layout):
    if isinstance(layout, Markup):
        yield layout.html if layout.visible else ""
    elif getattr(layout, "visible", False):
        for each in getattr(layout, "objects", ()):
            yield from _visible(each)


class Tab:
    """It needs `run_tasks_at_once`."""

    def __init__(self, start, query=""):
        self._start = start
        self.load(query)

    def load(self, query):
        self.shell = Shell(self._start, query)
        self.workspace = self.shell.workspace
        self.chooser = Chooser(self.workspace, lambda: None)
        self.shell._drawer.param.update(objects=[self.chooser.layout()], visible=True)

    @property
    def query(self):
        return self.shell._address.query

    @property
    def html(self):
        return "".join(_visible(self.shell.layout))

    @property
    def text(self):
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", self.html)).split())

    @property
    def scores(self):
        return {run.method: run.scores for run in self.workspace.result._only(self.workspace.dataset)._runs}

    def open(self, folder):
        self.chooser.folder = str(folder)
        self.chooser._open_folder()

    def apply(self, to_all=False, **options):
        self.chooser.form.protocol = options.pop("protocol", self.chooser.form.protocol)
        for name, value in options.items():
            self.chooser.form._fields[name].value = value
        self.chooser.form.apply(to_all=to_all)

    def choose(self, dataset):
        self.chooser.form._choose(dataset)

    def drop(self, zone, *paths):
        receive = self.chooser.drops.zones[zone]._on_message
        receive({"pieces": [{"name": name, "offset": 0, "size": 0, "data": data} for name, data in as_dropped(*paths)]})
        receive({"done": True})

    def press(self, label):
        """A message's button, or a control in the list of dropped files."""
        pattern = rf'<(?:button|a|span)(?=[^>]*(?:aria-label="{label}"|>[▸▾ ]*{label}))[^>]*data-key="([^"]*)"'
        key = html.unescape(re.search(pattern, self.html)[1])
        if key.startswith(":mend "):
            self.shell._mend(json.loads(key.removeprefix(":mend ")))
        else:
            self.chooser.drops._pressed(key)

    def reload(self):
        self._before = self.workspace  # A server keeps a closed tab's session for some seconds.
        self.load(self.query)

    def back(self, query):
        self.shell._restore(query)


# Only the system can drag a folder, so this builds the entries that the browser would.
_DROP = """(zone, files) => {
  const top = {}
  for (const [name, data] of files) {
    const parts = name.split("/"), own = parts.pop()
    const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0))
    parts.reduce((folder, part) => folder[part] ??= {}, top)[own] = new File([bytes], own)
  }
  const entry = (fullPath, content) => ({
    fullPath, isFile: content instanceof File, file: (ok) => ok(content),
    createReader: (left = Object.entries(content)) => ({
      readEntries: (ok) => ok(left.splice(0, 5).map(([name, each]) => entry(`${fullPath}/${name}`, each)))
    }),
  })
  const item = ([name, each]) => ({kind: "file", getAsFile() {}, webkitGetAsEntry: () => entry(`/${name}`, each)})
  const items = Object.entries(top).map(item)
  zone.dispatchEvent(Object.assign(new Event("drop"), {dataTransfer: {items}}))
}"""


class BrowserTab:
    def __init__(self, page):
        self.page = page

    @property
    def query(self):
        return self.page.evaluate("location.search.slice(1)")

    def drawer(self):
        chip = self.page.locator('[data-key=":data"]')
        if chip.get_attribute("aria-expanded") != "true":
            chip.click()
        expect(self.page.get_by_role("button", name="Apply", exact=True)).to_be_visible()

    def open(self, folder):
        self.drawer()
        field = self.page.locator(".folder input")
        field.fill(str(folder))
        field.press("Tab")
        self.page.get_by_role("button", name="Open", exact=True).click()

    def apply(self, **options):
        self.drawer()
        for name, value in options.items():
            field = self.page.locator(f".option-{name} input")
            field.fill(value)
            field.press("Tab")
        self.page.get_by_role("button", name="Apply", exact=True).click()

    def choose(self, dataset):
        self.drawer()
        self.page.locator(".owner select").select_option(label=dataset)

    def drop(self, zone, *paths):
        self.drawer()
        self.page.locator(".drop").nth(["gt", "pred", "images"].index(zone)).evaluate(_DROP, as_dropped(*paths))

    def rename(self, old, new):
        self.press(f"Rename {old}")
        self.page.locator(".new-name input").fill(new)
        self.page.locator(".new-name input").press("Enter")

    def press(self, label):
        self.page.get_by_role("button", name=label).first.click()

    def reload(self):
        self.page.reload()
