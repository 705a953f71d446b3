import pytest

from kinact import KinactError
from kinact.formats.text.tables import read_rows, split_rows


@pytest.mark.parametrize(
    "rows",
    [
        'a.csv,"wave,anna\nb.csv,clap,ben\nc.csv,push,cat\n',
        'a.csv,"wave,anna',
        'a.csv,"wave,anna\nb.csv,"clap",ben\n',
        'a.csv,"wave,anna\nb.csv,"clap,ben\n',
        'a.csv,"wave,anna\nb.csv,clap",ben\n',
        'a.csv,wave,"anna\rb.csv,clap,ben"\r',
        'a.csv,wave,"anna\n' + "b.csv,clap,ben\n" * 20_000,
    ],
    ids=range(7),
)
def test_split_rows_rejects_unclosed_quote(rows):
    with pytest.raises(KinactError, match=r"labels\.csv, line 2: a quote"):
        list(split_rows("file,label,subject\n" + rows, ",", "labels.csv"))


def test_split_rows_keeps_multiline_cell():
    text = 'a.csv,wave,"slow, then\n""fast""" ,anna\nb.csv,5" step,,ben\n'
    assert list(split_rows(text, ",", "labels.csv")) == [
        (1, ["a.csv", "wave", 'slow, then\n"fast" ', "anna"]),
        (3, ["b.csv", '5" step', "", "ben"]),
    ]


def test_read_rows_names_invalid_utf8_line(tmp_path):
    (tmp_path / "keys.csv").write_bytes("wave,a\ncaf\u00e9,b\n".encode("cp1252"))
    with pytest.raises(KinactError, match="line 2, is not UTF-8"):
        read_rows(tmp_path / "keys.csv")
