"""Input settings and pairs of domains, from folders and from a manifest."""

import numpy as np
import pytest

import explorer
from explorer.errors import InputError
from explorer.evaluation.inputs import open_inputs
from explorer.evaluation.suggest import suggest_protocol
from tests.support import cli_table, make_root

HEAD = "method,setting,source,target,gt,pred\n"
ROW = "net,image,South,North,gt,pred/good\n"


@pytest.fixture
def root(tmp_path):
    return make_root(tmp_path / "north", 3)


def manifest(root, text):
    (root / "runs.csv").write_text(text, encoding="utf-8")
    return root / "runs.csv"


def test_folders_may_share_the_gt_above_them(root):
    for folder, method in (("image/South to North", "poor"), ("image+text/South to North", "good")):
        (root / folder / "pred").mkdir(parents=True)
        (root / "pred" / method).rename(root / folder / "pred/net")
    (root / "pred").rmdir()
    make_root(root / "image/North to South", 2)
    found = {each.name: (len(each.cases), each.methods) for each in open_inputs(root)}
    assert found == {
        "image / North to South": (2, ("good", "poor")),
        "image / South to North": (3, ("net",)),
        "image+text / South to North": (3, ("net",)),
    }
    assert not any(case.image for each in open_inputs(root) for case in each.cases)  # image/ is a setting.
    assert [each.name for each in open_inputs({"Samples": explorer.samples("parcels")})] == ["image", "image+dem"]


def test_a_manifest_gives_a_row_for_each_setting_and_pair(root):
    table = manifest(
        root,
        "\ufeffRuns\n\nModel;Input setting;Source;Target;GT;Prediction\n"
        "net;image;South;North;gt;pred\\poor\nnet;image + text;South;North;gt;pred/good\n"
        "net;image;Global;North;gt/00.png;pred/good/00.png\nnet;Image;Global;North;gt/02.png;pred/poor/02.png\n",
    )
    ours = cli_table("score", table, "--protocol", "parcels", "--scale", 255).set_index("dataset")
    plain = explorer.evaluate(root, protocol="parcels", scale=255)
    assert ours["n"].to_dict() == {
        "image / South → North": 3,
        "image + text / South → North": 3,
        "image / Global → North": 2,
    }
    assert ours["gtc"].iloc[:2].tolist() == pytest.approx(plain.summary["gtc"][::-1].tolist())
    each = plain.per_image.set_index(["method", "image"])["gtc"]
    assert ours["gtc"].iloc[2] == pytest.approx((each["good", "00"] + each["poor", "02"]) / 2)


def test_a_manifests_gt_suggests_the_protocol(root):
    parcels = explorer.samples("parcels")
    table = manifest(root, f"method,gt,pred\nnet,{parcels}/gt,{parcels}/gt\n")
    assert suggest_protocol(table).name == suggest_protocol(parcels).name == "parcels"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "no row has the headings method, gt, pred"),
        (HEAD + ROW + ROW, "line 3: net already has a row"),
        (HEAD + ROW.replace("North", ""), "line 2: the target cell is empty"),
        (HEAD + ROW + "other,image,South,North,gt,gone\n", "line 3: .*gone: there is no such file"),
        (HEAD + ROW + "other,image,South,North,gt/00.png,pred/poor\n", "line 2: this GT has no row for other"),
        (HEAD + ROW + ROW.replace("gt", "gt/00.png"), "line 3: .* already has an image called '00'"),
    ],
)
def test_a_faulty_manifest_names_its_line(root, text, message):
    with pytest.raises(InputError, match=message):
        open_inputs(manifest(root, text))


def test_garbled_manifests_are_refused_or_opened(root):
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(300):
        text = list(HEAD + ROW + ROW.replace("image", "dem"))
        for place in random.integers(len(text), size=2):
            text[place] = random.choice([",", ";", '"', "\n", "\0 ", "~", "*", "[", "é", "", "x" * 300])
        try:
            outcomes.add(bool(open_inputs(manifest(root, "".join(text)))))
        except InputError:
            outcomes.add(False)
    assert outcomes == {True, False}
