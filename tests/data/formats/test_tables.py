import contextlib

import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from explorer import InputError
from explorer.data.formats.tables import Row, read_table
from explorer.evaluation.inputs import open_inputs
from tests.support import make_root


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_root(tmp_path_factory.mktemp("set"), 3, name="{:03d}".format)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("image,group\n000,é\n001,é\n002,b\n", "utf-8"),
        ("Image;Patient\r\n0;é\r\n1;É\r\n\r\n;\r\n2;b\r\n", "cp1252"),
        ("My study, 2026\n\n GROUP , File name ,\né,000.png,\né,001.png,\nb,002.png,\n", "utf-8-sig"),
        ('sep=;\nimage;group\n="000";"é"\n\'001;é\n2,0;b', "utf-8"),
        ("image\tgroup\r000\té\r001\té\r002\tb", "utf-16"),
    ],
)
def test_groups_as_spreadsheets_save_them(text, encoding, root, tmp_path):
    (tmp_path / "g.csv").write_bytes(text.encode(encoding))
    assert [case.group for case in open_inputs(root, groups=tmp_path / "g.csv")[0].cases] == ["é", "é", "b"]


def test_invisible_characters_do_not_split_a_group(root, tmp_path):
    (tmp_path / "g.csv").write_text("image,group\n0,a b\n1,a\xa0b\n2,a b\0\n", encoding="utf-8")
    assert {case.group for case in open_inputs(root, groups=tmp_path / "g.csv")[0].cases} == {"a b"}


def test_groups_from_a_workbook_or_a_frame(root, tmp_path):
    frame = pd.DataFrame({"image": [0, 1, 2], "group": [7.0, 7.0, 8.0]})
    frame.to_excel(tmp_path / "g.xlsx", index=False)
    for source in (frame, tmp_path / "g.xlsx"):
        assert [case.group for case in open_inputs(root, groups=source)[0].cases] == ["7", "7", "8"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2", "no row has the headings image, group"),
        ("image,group\n0,a\n1,a", "no group for 002"),
        ("image,group\n0,a\n0,b", "line 3: 000 is in both"),
        ("image,group\n0,", "line 2: the group cell is empty"),
        ("image,group\n0,a,b", "line 2: it has more cells"),
    ],
)
def test_a_bad_table_names_the_line_and_cause(text, message, root, tmp_path):
    (tmp_path / "g.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        open_inputs(root, groups=tmp_path / "g.csv")


def test_numbers():
    assert [Row("", {"v": text}).number("v") for text in ("0,75", "0.75", "75 %", "7.5E-01", "0,750")] == [0.75] * 5
    for text in ("1,234", "n/a", "nan", "1_0"):
        with pytest.raises(InputError, match=text):
            Row("", {"v": text}).number("v")


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.one_of(st.sampled_from([b"image", b"group", b",", b";", b"\n", b'"', b"\0"]), st.binary(max_size=3)))
)
def test_any_bytes_give_rows_or_our_own_error(root, parts):
    (root / "fuzz.csv").write_bytes(b"".join(parts))
    with contextlib.suppress(InputError):
        assert read_table(root / "fuzz.csv", {"image": (), "group": ()})
