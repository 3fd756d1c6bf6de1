"""Names that look alike are one class, whatever encoding or unseen characters they were saved with."""

import json
import warnings

import numpy as np
import pytest

import explorer
from explorer.app.start import Start
from explorer.app.workspace import Workspace
from explorer.errors import ExplorerWarning, InputError
from explorer.metrics import Boxes
from tests.support import cli, cli_table, make_root

SCRIPTS = {"gbk": "小狗", "cp1251": "кошка", "shift_jis": "ねこ", "cp949": "고양이", "cp1250": "kůň", "cp1252": "café"}
UNSEEN = [
    "red\xa0car",
    "red\u202fcar",
    "red\u3000car",
    "red car\u200b",
    "\ufeffred car",
    "red c\xadar",
    "\u200ered car",
]


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def classes(root, name, encoding):
    write(root / "gt/t.csv", f"image,label\na,{name}\nb,dog\nc,bird\n")
    write(root / "pred/m/p.csv", f"image,predicted\na,{name}\nb,dog\nc,bird\n", encoding)
    return [root, "--protocol", "classification", "--measures", "accuracy"], "accuracy"


def coco(*names, ascii=False, **more):
    records = [{"image_id": 1, "category_id": at, "bbox": [20 * at, 0, 9, 9]} | more for at in range(len(names))]
    categories = [{"id": at, "name": name} for at, name in enumerate(names)]
    content = {"images": [{"id": 1, "file_name": "a.jpg"}], "categories": categories, "annotations": records}
    return json.dumps(content, ensure_ascii=ascii)


def boxes(root, name, encoding):
    write(root / "gt/t.json", coco(name, "dog"))
    write(root / "pred/m/p.json", coco(name, "dog", score=1), encoding)
    return [root, "--protocol", "coco"], "box_ap"


def box_tables(root, name, encoding):
    for image, label in (("a", "dog"), ("b", name)):  # Only a later file shows the encoding.
        write(root / f"gt/{image}.csv", f"x1,y1,x2,y2,class\n0,0,9,9,{label}\n")
        write(root / f"pred/m/{image}.csv", f"x1,y1,x2,y2,class,score\n0,0,9,9,{label},1\n", encoding)
    return [root, "--protocol", "coco"], "box_ap"


@pytest.mark.parametrize("encoding", SCRIPTS)
@pytest.mark.parametrize("make", [classes, boxes, box_tables])
def test_a_code_page_is_never_guessed_in_silence_and_can_be_named(tmp_path, make, encoding):
    given, measure = make(tmp_path, SCRIPTS[encoding], encoding)
    for command in ("score", "score", "check"):  # The second run comes from the cache.
        assert cli(command, *given).stderr.count("--encoding") == 1
    assert "--encoding" not in cli("score", *given, "--encoding", encoding).stderr
    table = cli_table("score", *given, "--encoding", encoding)
    assert table[measure].item() == pytest.approx(1)
    assert f"encoding:{encoding}" in table["signature"].item()


def test_in_python_and_in_the_app(tmp_path):
    classes(tmp_path, "кошка", "cp1251")
    with pytest.warns(ExplorerWarning) as caught:
        explorer.evaluate(tmp_path, protocol="classification", measures="accuracy")
    assert sum("p.csv: the text is not UTF-8" in str(each.message) for each in caught) == 1
    protocol = explorer.get_protocol("classification", measures="accuracy", encoding="cp1251")
    assert explorer.evaluate(tmp_path, protocol=protocol.signature).summary["accuracy"].item() == 1
    workspace = Workspace(Start())
    for chosen, count in ((protocol._with({"encoding": ""}), 1), (protocol, 0)):
        assert workspace.open({"data": [str(tmp_path)]}, chosen)
        assert sum("cp1252" in notice.text for notice in workspace.current.notices) == count


def test_groups_class_names_and_folds(tmp_path):
    root = make_root(tmp_path / "set", 2)
    groups = write(tmp_path / "groups.csv", "image,group\n00,кошка\n01,пёс\n", "cp1251")
    given = ["score", root, "--groups", groups, "--by", "group", "--measures", "mae"]
    assert f"warning: {groups}: the text is not UTF-8" in cli(*given).stderr
    assert set(cli_table(*given, "--encoding", "cp1251")["group"]) == {"кошка", "пёс"}
    listing = write(tmp_path / "dataset.json", '{"labels": {"кошка": 1}}', "cp1251")
    with pytest.warns(ExplorerWarning, match="dataset.json"):
        explorer.get_protocol("medical", classes=listing)
    assert explorer.get_protocol("medical", classes=listing, encoding="cp1251").option("classes").names == ("кошка",)
    folds = write(tmp_path / "folds.csv", "method,1,2\nкот,0.5,0.6\nпёс,0.7,0.9\nёж,0.1,0.2\n", "cp1251")
    assert "--encoding" in cli("suitability", "--table", folds).stderr
    assert "кот" in set(cli_table("suitability", "--table", folds, "--encoding", "cp1251")["left_out"])
    assert "кот" in set(explorer.suitability(folds, encoding="cp1251")["left_out"])


def test_a_refusal_that_garbling_may_have_caused_offers_the_option(tmp_path):
    write(tmp_path / "gt/t.json", coco("кошка"))
    write(tmp_path / "pred/m/p.json", coco("кошка", score=1), "cp1251")
    with pytest.raises(InputError, match=r"none of its classes.*--encoding"):
        explorer.evaluate(tmp_path, protocol="coco")
    done = cli("score", tmp_path, "--encoding", "klingon")
    assert (done.exit_code, "encoding is 'klingon'" in done.stderr) == (2, True)


@pytest.mark.parametrize("name", UNSEEN)
def test_unseen_characters_make_no_second_class(tmp_path, name):
    write(tmp_path / "gt.json", coco("red car", "dog"))
    box = {"xmin": 0, "ymin": 0, "xmax": 9, "ymax": 9}
    kvasir = {"a": {"bbox": [box | {"label": name}, box | {"label": "dog", "xmin": 20, "xmax": 29}]}}
    records = [{"image_id": 1, "category_id": each, "bbox": [at, 0, 9, 9]} for at, each in ((0, name), (20, "dog"))]
    forms = [coco(name, "dog"), coco(name, "dog", ascii=True), json.dumps(kvasir), json.dumps(records)]
    preds = {str(at): write(tmp_path / f"{at}.json", text) for at, text in enumerate(forms)}
    with warnings.catch_warnings(action="ignore"):
        result = explorer.evaluate(tmp_path / "gt.json", preds, "coco")
        assert result.summary["box_ap"].tolist() == pytest.approx([1] * 4)
        # Two spellings within the GT would each be a class, and one of them missed.
        corners = [[0, 0, 9, 9], [20, 0, 29, 9]]
        running = explorer.Accumulator("coco")
        running.update(Boxes.of(corners, classes="red car"), {"boxes": corners, "labels": [name, "red car"]})
        assert running.compute()["box_ap"] == pytest.approx(1)
        true = np.array(["red car", "dog", "bird"])
        assert explorer.score([name, "dog", "bird"], true, "classification", measures="accuracy")["accuracy"] == 1


@pytest.mark.filterwarnings("ignore::explorer.ExplorerWarning")
@pytest.mark.parametrize(("true", "called", "encoding"), [("red car", UNSEEN[5], "utf-8"), ("小狗", "小狗", "gbk")])
def test_labels_of_polygons(tmp_path, true, called, encoding):
    def drawn(label):
        shapes = [{"label": label, "shape_type": "rectangle", "points": [[1, 1], [5, 5]]}]
        return json.dumps({"shapes": shapes, "imageHeight": 8, "imageWidth": 8}, ensure_ascii=False)

    write(tmp_path / "labels.txt", f"tree\n{true}\n")
    write(tmp_path / "gt/a.json", drawn(true))
    write(tmp_path / "m/a.json", drawn(called), encoding)
    result = explorer.evaluate(tmp_path / "gt", tmp_path / "m", "semantic", encoding=encoding)
    assert result.summary["miou"].item() == 1


@pytest.mark.parametrize("name", ["猫狗", "é", "café", "абвгдежз"])
def test_utf8_stays_utf8_beside_a_named_encoding(tmp_path, name):
    given, measure = classes(tmp_path, name, "gbk")
    assert cli_table("score", *given, "--encoding", "gbk")[measure].item() == 1


def test_a_table_that_is_utf8_by_chance_is_not_misread_in_silence(tmp_path):
    given, measure = classes(tmp_path, "猫", "gbk")  # Its two bytes are also UTF-8's è.
    assert "it predicts è, which the GT never has" in cli("score", *given, "--encoding", "gbk").stderr
    classes(tmp_path, "猫", "utf-8")
    assert cli_table("score", *given, "--encoding", "gbk")[measure].item() == 1
