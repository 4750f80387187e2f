import pytest

from stack.discourse.labelled import Labelled, read_labelled
from stack.errors import InputError

EXPECTED = [
    Labelled(('to test "a", b', "we cut it ."), ("goal", "method")),
    Labelled(("it bled .",), ("result",)),
]
SCIDT = 'to test "a", b\tgoal\nwe cut it .\tmethod\n\nit bled .\tresult\n'
TABLE = (
    'paragraph\tstart\ttext\tlabel\n0\t0\t"to test ""a"", b"\tgoal\n'
    "0\t15\twe cut it .\tmethod\n1\t30\tit bled .\tresult\n"
)


def read(tmp_path, text):
    (tmp_path / "file").write_bytes(text.encode())
    return read_labelled(tmp_path / "file")


@pytest.mark.parametrize(
    "text",
    [
        SCIDT,
        "\ufeff" + SCIDT.replace("\n", "\r\n"),
        SCIDT.replace("\n", "\r"),
        "\n\n" + SCIDT.replace("\n\n", "\n\t\n \n").replace("goal", " Goal\t\t").rstrip(),
        TABLE,
        "\ufeff" + TABLE.replace("\t", ";").replace("\n", "\r\n") + ";;;\r\n",
        "My corrections\n\n" + TABLE.replace("\t", ",").replace("label", "Label "),
        "".join(TABLE.splitlines(keepends=True)[n] for n in (0, 2, 3, 1)),
    ],
)
def test_every_way_of_saving_gives_the_same_paragraphs(tmp_path, text):
    assert read(tmp_path, text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SCIDT.replace("result", "outcome"), "line 4: unknown label 'outcome'"),
        (TABLE.replace("method", ""), "line 3: unknown label ''"),
        (SCIDT.replace("\tmethod", " method"), "line 2: expected a clause, a tab and a label"),
        (SCIDT.replace("it bled .", ""), "line 4: a label with no clause"),
        (TABLE.replace('b"', "b"), "Check its quotes"),
        ("\n", "has no labelled clauses"),
        ("paragraph\ttext\tlabel\n", "has no labelled clauses"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_the_original_files_are_read_whole(shared_data):
    paragraphs = [
        p for name in ("train", "test") for p in read_labelled(shared_data / f"scidt/scidt_{name}.txt")
    ]
    assert (len(paragraphs), sum(len(p.labels) for p in paragraphs)) == (634, 6124)
