import json
import tracemalloc

import numpy as np
import pytest

from explorer.data.boxes import json_files, results_lists
from explorer.data.boxes.tables import read_box_table
from explorer.errors import InputError
from explorer.evaluation.running.records import Job, score_cases
from explorer.protocols.families import box_files
from explorer.protocols.signature import get_protocol
from tests.protocols.test_boxes import coco_files, scored

pytestmark = pytest.mark.filterwarnings("ignore::explorer.errors.ExplorerWarning")


def plain(found):
    return [{key: value for key, value in each.items() if key != "segmentation"} for each in found]


@pytest.mark.parametrize("options", [{}, {"area": "medium"}, {"max_detections": 2}, {"overlap": 0.3}])
def test_images_gathered_at_once_are_as_if_read_alone(tmp_path, monkeypatch, options):
    monkeypatch.setattr(box_files, "_IMAGES_AT_ONCE", 7)
    gt, found = coco_files(3, images=30)
    empty = gt["images"][0]["id"]
    found[-1]["bbox"] = [0.1, 0.1, 0.5, 0.5]  # The only box of that image, which earns it a note.
    assert found[-1]["image_id"] == empty
    (dataset,) = scored(tmp_path, gt, plain(found), **options)._datasets.values()
    protocol = get_protocol("coco", **options)
    gathered = box_files.gather_box_files(dataset, "A", protocol)
    assert 10 < len(gathered) < len(dataset.cases)
    for row, alone in enumerate(score_cases(Job.of(protocol), dataset.cases)):
        record = alone["A"]
        if row in gathered:
            np.testing.assert_equal(tuple(gathered[row]), (record.evidence, record.area, record.classes))
            assert record.notes == record.truth_notes == ()


@pytest.mark.parametrize("indent", [None, 2])
def test_a_results_list_read_in_bulk_is_as_if_read_by_record(tmp_path, monkeypatch, indent):
    monkeypatch.setattr(results_lists, "_BATCH", 300)
    (path := tmp_path / "results.json").write_text(json.dumps(plain(coco_files()[1]), indent=indent))
    bulk = results_lists.read_plain_results(path, path.read_text())
    monkeypatch.setattr(json_files, "read_plain_results", lambda *_: None)
    by_record = json_files.read_box_json(path, False, False)
    np.testing.assert_array_equal(bulk._table, by_record._table)
    assert (list(bulk.images), bulk.classes) == (list(by_record.images), by_record.classes)


@pytest.mark.parametrize(
    ("right", "wrong", "says"),
    [
        ('"score": 0.5', '"score": 0.5, "score": 0.6', "appears twice"),
        ("3, 4]", "-3, 4]", "record 41 .*negative"),
        ("3, 4]", "3e10, 4]", "record 41 .*finite"),
        ("0.5", "NaN", "record 41 .*finite"),
        ('"image_id": 1', '"image_id": true', "record 41 .*whole number"),
        ("}", "},", "not valid JSON"),
    ],
)
def test_a_fault_in_a_later_batch_is_named(tmp_path, monkeypatch, right, wrong, says):
    monkeypatch.setattr(results_lists, "_BATCH", 300)
    record = '{"image_id": 1, "category_id": 1, "bbox": [1, 2, 3, 4], "score": 0.5}'
    (path := tmp_path / "results.json").write_text(f"[{','.join([record] * 40)},{record.replace(right, wrong)}]")
    with pytest.raises(InputError, match=says):
        json_files.read_box_json(path, False, False)


def test_a_box_table_takes_a_few_times_its_size(tmp_path):
    rows = [f"{row // 100}.jpg,{row % 80},10.25,20.25,130.75,140.75,0.{row}" for row in range(5000)]
    for name, count in (("first.csv", 2), ("boxes.csv", len(rows))):  # The first loads the modules.
        (path := tmp_path / name).write_text("\n".join(["image,class,x1,y1,x2,y2,score", *rows[:count]]))
        tracemalloc.start()
        file = read_box_table(path, False)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert file.count(0) == 100 and peak < 5 * path.stat().st_size
