"""Bytes become text as editors and spreadsheets on any system saved them."""

import pytest

from explorer.data.formats.encodings import encoding_of
from explorer.data.formats.parsed_files import parsed
from explorer.data.formats.text_files import read_json, read_text
from explorer.errors import ExplorerWarning, InputError

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
WESTERN = ["a", "José", "É", "5 µm", "“Müller” – 3 €", "+AGE-", "~{"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_short_tables_are_read_in_every_encoding(encoding, tmp_path):
    cells = WESTERN if encoding == "cp1252" else [*WESTERN, "患者一", "Иван", "😀"]
    for first in ("image", "BMI", "MZ", "ID3"):  # Binary formats start with the last three.
        for cell in cells:
            text = f"{first};group\r\n1;{cell}\r\n"
            (tmp_path / "t.csv").write_bytes(text.encode(encoding))
            assert read_text(tmp_path / "t.csv") == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_in_the_last_row_of_a_long_table_decides(encoding, tmp_path):
    (tmp_path / "t.csv").write_bytes(("1,a\n" * 100_000 + "2,é\n").encode(encoding))
    assert read_text(tmp_path / "t.csv").endswith("2,é\n")


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_the_end_of_file_mark_is_dropped(encoding, tmp_path):
    (tmp_path / "t.json").write_bytes('{"class": "é"}\x1a'.encode(encoding))
    assert read_json(tmp_path / "t.json") == {"class": "é"}


@pytest.mark.parametrize("text", ["", "1", "image,group\n1,é\0\0\0\n"])
def test_empty_tiny_and_padded_files_are_text(text, tmp_path):
    (tmp_path / "t.csv").write_bytes(text.encode())
    assert read_text(tmp_path / "t.csv") == text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("control", ["\0" * 9, "\v", "\x01"])
def test_control_characters_change_no_encoding(control, tmp_path):
    (tmp_path / "t.csv").write_bytes(f"1,a{control}\n".encode())
    assert read_text(tmp_path / "t.csv") == f"1,a{control}\n"
    (tmp_path / "t.csv").write_bytes(f"1,é{control}\n".encode("cp1252"))
    with pytest.warns(ExplorerWarning, match="cp1252"):
        assert read_text(tmp_path / "t.csv") == f"1,é{control}\n"


def test_cp1252_is_taken_only_for_what_is_not_unicode():
    assert encoding_of(b"image,group\n1,a\n") == "ascii"
    assert encoding_of("1,é\n".encode()) == "utf-8"
    assert encoding_of("1,é\n".encode("cp1252")) == "cp1252"


def test_bytes_that_are_no_text_are_refused(tmp_path):
    (tmp_path / "t.csv").write_bytes(bytes(range(256)))
    with pytest.raises(InputError, match=r"t\.csv: it is not text in a known encoding"):
        read_text(tmp_path / "t.csv")


def test_a_file_is_parsed_once_until_it_changes(tmp_path):
    (path := tmp_path / "t.json").write_text("[1]")
    assert parsed(read_json, path) is parsed(read_json, path)
    path.write_text("[1, 2]")
    assert parsed(read_json, path) == [1, 2]
