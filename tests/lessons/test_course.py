"""Every state of every screen, read back from the offline file, and that file in a browser."""

import base64
import gzip
import json
import re
from functools import partial
from html import unescape
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import explorer
from explorer import metrics, synthetic
from explorer.lessons.course import LESSONS, screens_of
from explorer.studies.meta.comparing import CLOSE
from tests.browser import new_page
from tests.support import cli

SCREENS = screens_of(*LESSONS)
NONE, TIE = "None of them", "They tie"


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    path = tmp_path_factory.mktemp("course") / "lessons.html"
    assert cli("learn", "-o", path).exit_code == 0
    return path


@pytest.fixture(scope="module")
def packed(course):
    blocks = re.findall(r'data-screen="([^"]+)">([^<]+)', course.read_text("utf-8"))
    return {address: json.loads(gzip.decompress(base64.b64decode(block))) for address, block in blocks}


def plain(markup):
    return " ".join(unescape(re.sub("<svg.*?</svg>|<[^>]*>", "", markup)).split())


class Shown:
    """One state, as a student reads it. It knows only the HTML."""

    def __init__(self, screen, state, view, conclusion):
        self.state, self.view = dict(zip(screen.controls(), state.split(","), strict=False)), view
        self.text, self.turned = plain(conclusion.partition('class="why">')[2]), "turned" in conclusion
        self.right = {screen.choices[int(each) - 1] for each in re.findall(r'answer="(\d)"><b class="good', conclusion)}
        lines = (re.findall("<t[hd].*?>(.*?)</t[hd]>", each) for each in re.findall("<tr.*?>(.*?)</tr>", view))
        head, *rows = list(lines) or [[]]
        self.rows, self.lower = {}, set()
        for heading, *cells in rows:
            name = re.sub(" ?[↑↓].*| no difference", "", plain(heading))
            self.rows[name] = dict(zip(map(plain, head[1:]), map(number, cells), strict=True))
            self.lower |= {name} if "↓" in heading else set()
        tiles = re.findall('class="tile">(.*?)<b>(.*?)</b><small>(.*?)</small>', view)
        self.tiles = {plain(name).rstrip(" ↑↓"): number(score) for name, score, _ in tiles}
        self.moves = {plain(name).rstrip(" ↑↓"): number(move) for name, _, move in tiles if move}

    def best(self, name, worst=False):
        row = self.rows[name]
        return set() if len(set(row.values())) == 1 else extremes(row, min if (name in self.lower) != worst else max)

    def seeing(self):
        return {name for name in self.rows if self.best(name)}


def number(cell):
    text = plain(cell.partition("<br>")[0])
    return {"blind": 0, "unchanged": 0, "–": np.nan}[text] if text in ("blind", "unchanged", "–") else float(text)


def extremes(values, pick):
    return {name for name in values if values[name] == pick(values.values())}


def states_of(packed, address):
    return [Shown(SCREENS[address], state, *parts) for state, parts in packed[address]["states"].items()]


def weights(s):
    is_near = round(np.ptp(list(s.rows["S-measure"].values())), 3) <= 0.01
    return {"They are within 0.01"} if is_near else s.best("S-measure"), is_near


def cliff(s):
    lost = {name: abs(move) for name, move in s.moves.items()}
    return extremes(lost, max) if any(lost.values()) else {NONE}, lost["S-measure"] < 0.1


def averages(s):
    gap = s.rows["2·IoU / (1 + IoU)"]["Mean of both"] - s.rows["Dice"]["Mean of both"]
    assert gap >= 0
    return {"Too high" if gap else "Right"}, not gap


def pooling(s):
    assert s.tiles["All pixels pooled"] == pytest.approx(s.rows["Dice"]["Large"], abs=0.03)
    assert s.tiles["Mean of the images"] == pytest.approx(np.nanmean(list(s.rows["Dice"].values())), abs=0.001)
    is_tied = len(set(s.tiles.values())) == 1
    return {TIE} if is_tied else extremes(s.tiles, max), is_tied


def island(s):
    count = sum(row["With the island"] > 0 for name, row in s.rows.items() if "HD95" in name)
    return {{0: NONE, 3: "All three"}.get(count, "One or two")}, count in (0, 3)


def vessel(s):
    misleads = s.best("Dice") == {"Vessel lost"} and {"Too thick"} in map(s.best, s.rows)
    return s.best("Dice") or {TIE}, not misleads


def fooled_by(title):
    return lambda s: ((fooled := {name for name in s.rows if s.best(name) == {title}}) or {NONE}, bool(fooled))


def cut_outs(s):
    def orders(row):
        return {", ".join(each) for each in permutations("ABC") if row[each[0]] >= row[each[1]] >= row[each[2]]}

    right = orders(s.rows["Cut-outs' IoU"])
    return right, all(orders(row) == right for row in s.rows.values())


def whole_set(s):
    values = {
        name: next(v for k, v in row.items() if k.startswith(s.state["test"].upper())) for name, row in s.rows.items()
    }
    return {TIE} if len(set(values.values())) == 1 else extremes(values, min), False


def misses(s):
    is_fooled = 0 in s.rows["Betti error"].values() and all(
        max(s.rows[name].values()) >= 0.95 for name in ("clDice", "Boundary F")
    )
    return s.best("clDice"), not is_fooled


# The right answers, and whether the claim has turned, worked out again from the numbers on the screen.
EXPECTED = {
    "counts": lambda s: (
        {TIE} - s.best("Dice"),
        not s.best("S-measure", True) == s.best("Weighted F", True) == {"No legs"},
    ),
    "tip": lambda s: (s.best("S-measure") or {TIE}, all(s.best(name) == s.best("AUC") for name in s.rows)),
    "tip.2": lambda s: (s.rows.keys() - s.seeing(), not s.seeing()),
    "build.2": weights,
    "build.3": lambda s: ((best := s.best("scikit-image's SSIM")) or {TIE}, best != {"Nothing found"}),
    "blind": lambda s: (s.seeing() or {NONE}, not s.seeing()),
    "blind.2": cliff,
    "blind.3": lambda s: ({name for name, row in s.rows.items() if all(row.values())}, False),
    "points": lambda s: (extremes(s.rows["Charged for the square"], max), False),
    "holes": lambda s: (
        {k for k, v in s.rows["Betti error"].items() if not v} or {NONE},
        not s.rows["Betti error"]["Cut"],
    ),
    "holes.2": misses,
    "size": lambda s: (s.best("Dice", True) or {TIE}, not s.seeing()),
    "size.2": averages,
    "threshold": lambda s: (extremes(s.tiles, min), round(s.tiles["Sweep's best"] - s.tiles["Fixed"], 3) <= 0.01),
    "threshold.2": pooling,
    "boundary": island,
    "boundary.2": vessel,
    "boundary.3": lambda s: (s.best("TransUNet's HD95") or {TIE}, not s.seeing()),
    "ridge": lambda s: (s.best("IoU"), s.rows["GUC, merging"]["Ridge broken"] == 0),
    "trust": fooled_by("The blob"),
    "trust.2": fooled_by("The wrong GT"),
    "trust.3": cut_outs,
    "trust.4": whole_set,
}


@pytest.mark.parametrize("address", sorted(SCREENS.keys() - {"counts.2", "build", "sandbox"}))
def test_answers_and_takeaways_follow_from_the_numbers_in_every_state(packed, address):
    states = states_of(packed, address)
    assert len(states) == np.prod([len(control.values) for control in SCREENS[address].controls().values()])
    for shown in states:
        assert (shown.right, shown.turned) == EXPECTED[address](shown), shown.state
        assert shown.right
        assert not re.search(r"\b(nan|inf)\b", plain(shown.view) + shown.text)
        for sentence in shown.text.split(". "):
            if said := re.fullmatch(r"(.*?) (prefers? “.*|puts? “.* last|scores? them alike)\.?", sentence):
                for name in re.split(", | and ", said[1]):
                    assert shown.best(name, said[2].startswith("put")) == set(re.findall("“(.*?)”", said[2]))
    usual = ",".join(packed[address]["defaults"].values())
    assert "turned" not in packed[address]["states"][usual][1]


def test_what_a_takeaway_says_of_all_states_is_true_of_all(packed):
    for address, blind in {
        "counts": {"Dice", "IoU", "MAE"},
        "tip.2": {"AUC", "Pixel AP"},
        "blind": {"S-measure"},
        "holes": {"Dice"},
        "size": {"MAE", "Cross-entropy"},
    }.items():
        assert not any(blind & shown.seeing() for shown in states_of(packed, address)), address
    assert all(np.ptp(list(s.rows["S-measure"].values())) < 0.01 for s in states_of(packed, "holes"))
    assert all(s.rows["IoU"]["Ridge broken"] > 0.99 for s in states_of(packed, "ridge"))
    assert all(max(s.tiles.values()) == s.tiles["Sweep's best"] for s in states_of(packed, "threshold"))
    for shown in states_of(packed, "blind.2"):
        assert ("E is above 1" in shown.view) == (shown.tiles["E"] > 1)
        cost = abs(shown.moves["S-measure"])
        assert (f"{cost:.4f}" if cost else "less than 0.0001") in shown.text or shown.state["level"] == "0"
    for shown in states_of(packed, "holes")[1:]:
        most = float(re.search(r"S differs by ([\d.]+) at most", shown.text)[1])
        assert 0 <= most - round(np.ptp(list(shown.rows["S-measure"].values())), 3) <= 0.001
        assert ("misses it" in shown.text) == (shown.rows["Betti error"]["Bite"] == 0)
    for shown in states_of(packed, "threshold"):
        assert ("adaptive cut is too high" in shown.text) == ("Adaptive" in shown.right)
        best, adaptive = map(float, re.findall(r'class="dot score.*?left:([\d.]+)', shown.view))
        assert adaptive > best


def test_what_a_takeaway_says_of_the_other_states_is_true(packed):
    states = states_of(packed, "points")
    dice, mae, *others = np.ptp([list(each.rows["Charged for the square"].values()) for each in states], axis=0)
    assert max(dice, mae) < min(others) / 4
    for shown in states:
        assert re.findall(r"0\.\d+", shown.text)[1:] == [f"{each:.4f}" for each in (max(dice, mae), *others)]
    for address, advice in {"trust": "resize the blob", "trust.2": "find them"}.items():
        states = states_of(packed, address)
        beatable = {each.state["model"] for each in states if each.turned}
        assert all((advice in each.text) == (each.state["model"] in beatable) for each in states if not each.turned)


@pytest.mark.parametrize(
    ("verdict", "said"), [("iou is better", "more than chance between"), (CLOSE, "could be chance")]
)
def test_a_gap_is_real_only_by_the_studys_own_verdict(verdict, said):
    summary = pd.DataFrame({"test": "mm2", "measure": ["iou", "mae"], "value": [1, 9], "n": 40})
    pairs = {"test": ["mm2", "mm3"], "a": "iou", "b": "mae", "p_adjusted": 0.01, "verdict": [verdict, "iou is better"]}
    study = SimpleNamespace(summary=summary, compare=partial(pd.DataFrame, pairs))
    assert said in SCREENS["trust.4"](study).conclude()[1]


@pytest.mark.parametrize("side", ["9", "12", "15"])
def test_only_the_measures_named_move_with_the_hole_and_no_further_than_is_said(packed, side):
    states = [each for each in states_of(packed, "counts.2") if each.state["side"] == side]
    ranges = {name: round(np.ptp([each.tiles[name] for each in states]), 4) for name in states[0].tiles}
    moving = [name for name in ranges if ranges[name]]
    assert all(each.right == set(moving) for each in states)
    said = re.findall(r"0\.\d+", states[0].text)
    assert all(0.5 * float(most) < ranges[name] <= float(most) for name, most in zip(moving, said, strict=True))


def test_the_steps_shown_add_up_to_the_s_measure(packed):
    states = {tuple(each.state.values()): each for each in states_of(packed, "build")}
    for (*pair, step), shown in states.items():
        if step == "3":
            blocks = {name: row["= Score"] for name, row in shown.rows.items()}
            assert shown.right == ({TIE} if len(set(blocks.values())) == 1 else extremes(blocks, min))
            region = sum(row["Weight"] * blocks[name] for name, row in states[*pair, "2"].rows.items())
            objects = sum(row["Weight"] * row["Score"] for row in states[*pair, "4"].rows.values())
            assert float(re.search(r"S = ([\d.]+)", shown.text)[1]) == pytest.approx((region + objects) / 2, abs=0.002)


def test_the_file_is_small_and_needs_a_web_page_s_name(course, tmp_path):
    assert course.stat().st_size < 20e6
    refused = cli("learn", "-o", tmp_path / "lessons.pdf")
    assert (refused.exit_code, list(tmp_path.iterdir())) == (2, [])
    assert ".html" in refused.stderr


def numbers(page):
    return page.locator(".scene .value").all_text_contents()


@pytest.mark.browser
@pytest.mark.parametrize("size", [(1024, 768), (390, 800)])
def test_the_whole_course_fits_and_shows_the_library_s_numbers(browser, course, size):
    page = new_page(browser, size)
    page.goto(course.as_uri())
    for address, screen in SCREENS.items():
        expect(page.locator(".question")).to_have_text(screen.question)
        if screen.choices:
            assert page.locator(".score:visible, .takeaway:visible").count() == 0
            expect(page.locator(".asking")).to_be_in_viewport(ratio=0.99)
            page.keyboard.press("r")
            expect(page.locator(".takeaway")).to_be_in_viewport(ratio=0.99)
        expect(page.locator(".takeaway")).to_be_visible()
        state = {}
        for name, control in screen.controls().items():
            text, state[name] = list(control.values.items())[1]
            if control.kind == "buttons":
                page.locator(f"[data-key='control={name}:{text}']").dispatch_event("click")
            else:
                page.locator(f"[name={name}]").evaluate(
                    "s => { s.value = 1; s.dispatchEvent(new Event('input', {bubbles: true})) }"
                )
        moved = screen(**state)
        expect(page.locator(".why")).to_have_text(moved.conclude().takeaway)
        assert numbers(page) == re.findall(r'class="score value[^>]*>([^<]*)', moved.view()), address
        width, height = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
        assert width <= size[0], address
        assert height <= size[1] or size[0] == 390, address
        page.keyboard.press("ArrowRight")
    page.context.close()
    assert page.faults == []


@pytest.mark.browser
def test_a_link_into_the_file_a_reload_and_back_return_to_the_same_numbers(page, course):
    page.goto(course.as_uri() + "#lesson=counts&controls=missing:3000")
    page.get_by_role("button", name="Thinned").click()
    expect(page.locator(".takeaway")).to_contain_text("You said “Thinned”", use_inner_text=True)
    page.wait_for_url("**answers=counts:2")
    page.get_by_role("button", name="Next ›").click()
    page.get_by_role("button", name="Ask first").click()
    box = page.locator(".plate").first.bounding_box()
    page.mouse.click(box["x"] + box["width"] * 45 / 96, box["y"] + box["height"] * 78 / 96)
    page.wait_for_url("**controls=place:78x45*")
    page.reload()
    expect(page.locator(".tile", has_text="S-measure").locator("small")).to_have_text(re.compile(r"-0\.\d+"))
    expect(page.locator(".takeaway")).to_be_visible()
    page.get_by_role("button", name="Terms").click()
    expect(page.get_by_text(metrics.get_measure("s_measure").meaning)).to_be_in_viewport()
    page.keyboard.press("Escape")
    page.go_back()
    expect(page.get_by_text("You said “Thinned”")).to_be_visible()
    horse = synthetic.horse()
    preds = [spoil(horse, 3000) for spoil in (synthetic.remove_bottom, synthetic.remove_rim, synthetic.remove_specks)]
    measures = metrics.dice, metrics.iou, metrics.mae, metrics.s_measure, metrics.weighted_f
    assert numbers(page) == [f"{measure(pred, horse):.3f}" for measure in measures for pred in preds]

    page.goto(course.as_uri() + "#lesson=trust.4&controls=test:mm9")
    expect(page.get_by_role("alert")).to_contain_text("test:mm9")
    study = explorer.meta_study(explorer.samples(), tests=["mm1", "mm2", "mm3"], salcut_side=96, progress=False)
    assert numbers(page) == [f"{each:.2f}" for each in study.table()[["mm2", "mm3", "mm1"]].to_numpy().ravel()]
