"""Seeded sequences of actions, beside a plain model of which data and options they should leave in force.

After each, the page must show the model's signature, and the library's numbers for that signature.
"""

import random
import re
from copy import deepcopy
from functools import cache

import pytest
from playwright.sync_api import expect

import explorer
from explorer.app.data.sources import start_on, suited_to
from tests.app.data.driving import BrowserTab, Tab, make_volumes, run_tasks_at_once
from tests.browser import served
from tests.support import make_root

pytestmark = pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
SUITED = {"maps": "saliency", "gappy": "saliency", "thick": "medical", "fine": "medical", "other": "medical"}
SETS = {"maps": ["maps"], "gappy": ["gappy"], "scans": ["fine", "thick"], "scans/thick": ["thick"]}
OPTIONS = {
    "saliency": [{"measures": "mae,dice"}, {"measures": "s_measure"}, {"size": "32"}, {"size": "24"}],
    "medical": [{"spacing": "2,2,1"}, {"spacing": "1,4,1"}, {"measures": "hd95,dice"}, {"tolerance": "3"}],
}
ACTIONS = ["open", "open", "apply", "apply", "mistype", "misapply", "choose", "drop", "reload", "back", "back"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    top = tmp_path_factory.mktemp("sets")
    make_root(top / "maps", 3)
    (make_root(top / "gappy", 4) / "pred/poor/01.png").unlink()
    for place, spacing in {"scans/thick": (1, 1, 3), "scans/fine": (0.5, 0.5, 2), "other": (2, 2, 5)}.items():
        make_volumes(top / place, spacing)
    return top


@cache
def library(root, signature):
    return explorer.evaluate(root, protocol=signature, progress=False)


class Model:
    def __init__(self, folder, tab, seed):
        self.folder, self.tab, self.random = folder, tab, random.Random(seed)
        self.options, self.name = {"maps": {}}, "maps"
        self.remembered, self.visited, self.refusal = {}, {}, ""

    def open(self):
        place = self.random.choice(list(SETS))
        self.tab.open(self.folder / place)
        options = {name: self.remembered.get(name, {}) for name in SETS[place]}
        if place == "gappy" and "missing" not in options[place]:
            self.tab.press("Set Missing to skip")
            options[place] = options[place] | {"missing": "skip"}
        self.options, self.name = options, self.name if self.name in options else SETS[place][0]

    def apply(self):
        options = self.random.choice(OPTIONS[SUITED[self.name]])
        self.tab.apply(**options)
        self.options[self.name] = self.options[self.name] | options

    def mistype(self):
        self.tab.open(self.folder / "scnas")
        self.refusal = "scnas: there is no such folder"

    def misapply(self):
        self.tab.apply(measures="dcie")
        self.refusal = "no measure named 'dcie'"
        self.check()
        self.reload()  # The form keeps the slip, for the user to correct.

    def choose(self):
        if len(self.options) > 1:
            self.name = next(name for name in self.options if name != self.name)
            self.tab.choose(self.name)
            self.refusal = ""

    def drop(self):
        if "dropped" not in self.remembered:
            self.tab.drop(self.random.choice(["gt", "pred"]), self.folder / "other")
            self.options, self.name, self.refusal = {"other": {}}, "other", ""
            self.remembered["dropped"] = {}

    def reload(self):
        self.tab.reload()
        self.remembered, self.refusal = {"dropped": {}} if self.name == "other" else {}, ""
        # Files that were dropped in the closed tab stay only if they are in view.
        self.visited = {query: state for query, state in self.visited.items() if state[1] != "other"}

    def back(self):
        query = self.random.choice(list(self.visited))
        self.tab.back(query)
        (self.options, self.name), self.refusal = deepcopy(self.visited[query]), ""

    def expected(self):
        root = self.folder / ("scans" if self.name in SETS["scans"] else "") / self.name
        result = library(root, explorer.get_protocol(SUITED[self.name], **self.options[self.name])._settings)
        (signature,) = result.signatures
        table = library(root, signature).summary.set_index("method")[list(result.measures)]
        return signature, {method: [f"{value:.4f}" for value in row] for method, row in table.iterrows()}

    def check(self):
        signature, rows = self.expected()
        board = self.tab.text.partition(f"Leaderboard {self.name};")[2]
        assert re.search(r"Protocol: (\S+)", board)[1] == signature
        body = re.search("<tbody>(.*?)</tbody>", self.tab.html.partition(">Leaderboard<small")[2])[1]
        cells = [
            re.findall("<td.*?>(.*?)</td>", re.sub("<small>.*?</small>", "", row)) for row in body.split("</tr>")[:-1]
        ]
        shown = [[re.sub("<.*?>", "", cell) for cell in row] for row in cells]
        assert {method: values for method, _, *values in shown} == rows
        assert self.refusal in self.tab.workspace.problem if self.refusal else not self.tab.workspace.problem

    def run(self, actions):
        for action in ["check", *actions]:
            if action in ("open", "apply"):
                self.refusal = ""
            getattr(self, action)()
            self.check()
            self.remembered |= self.options
            self.visited[self.tab.query] = deepcopy((self.options, self.name))


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_shows_the_numbers_of_its_own_signature(folder, monkeypatch, seed):
    run_tasks_at_once(monkeypatch)
    tab = Tab(start_on({"gt": folder / "maps"}, suited_to, (), ""), "page=benchmark")
    actions = ACTIONS * 2
    random.Random(seed).shuffle(actions)
    Model(folder, tab, seed).run(actions)


class BrowserModel(Model):
    def back(self):
        before = self.tab.query
        self.tab.page.go_back()
        assert self.tab.query != before
        (self.options, self.name), self.refusal = deepcopy(self.visited[self.tab.query]), ""

    def check(self):
        page, (signature, rows) = self.tab.page, self.expected()
        expect(page.get_by_text(f"{self.name}; click a measure")).to_be_visible()
        expect(page.locator(".leaderboard .signature")).to_have_text(f"Protocol: {signature}")
        for method, values in rows.items():
            row = page.locator(".leaderboard tbody tr", has_text=method)
            expect(row).to_contain_text(re.compile(".*".join(map(re.escape, values))))
        expect(page.get_by_role("alert")).to_contain_text([self.refusal] if self.refusal else [])
        expect(page.get_by_role("alert")).to_have_count(int(bool(self.refusal)))


@pytest.mark.browser
def test_a_sequence_in_a_browser(folder, page):
    actions = "open apply choose mistype apply back reload drop apply reload open misapply back"
    assert set(actions.split()) == set(ACTIONS)
    with served(folder / "maps") as url:
        page.goto(f"{url}?page=benchmark")
        model = BrowserModel(folder, BrowserTab(page), seed=7)
        model.run(["open", "apply", "choose"])
        assert model.options.keys() == {"fine", "thick"}
        visited = model.visited
        for action in actions.split()[3:]:
            model.run([action])
            visited = model.visited = visited | model.visited
