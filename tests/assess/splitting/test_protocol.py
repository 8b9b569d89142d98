import pytest

from dysgrade import UserError
from dysgrade.assess.splitting.protocol import MOST_ITEMS, read_protocol


def labels(tmp_path, content):
    (path := tmp_path / "protocol.txt").write_bytes(content)
    return [item.label for item in read_protocol(path)]


@pytest.mark.parametrize(
    "saved",
    [
        "[a]\n[pataka]\n3 blind mice",
        "\ufeff[A]\r\n\r\n [Pa-Ta-Ka] \r\n3  blind mice\r\n",
        "# Our clinic\n1. [ah]\n2) [ pa ta ka ]\n(3) 3 blind mice",
        "1 [aaah]\n2 [puh-tuh-kuh]\n3 3 blind mice",
        "1.\t/a/\r2.[pataka]\r• 3 blind mice",
    ],
)
def test_a_protocol_reads_the_same_however_it_is_saved(tmp_path, saved):
    assert labels(tmp_path, saved.encode()) == ["[a]", "[pataka]", "3 blind mice"]


def test_numbers_that_are_to_be_said_stay(tmp_path):
    lines = ["1", "2.5 miles", "10:30 is late", "1984.", "a"]
    assert labels(tmp_path, "\n".join(lines).encode()) == lines


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"water\n\n[cough]", r"line 3: \[cough\] is no task"),
        (b"[a] three times", "line 1: a task stands alone"),
        (b"water\n[pataka", "line 2: a task stands alone"),
        (b"water\n-----", "line 2: this is neither"),
        (b"{\\rtf1\\ansi water}", "line 1: this is neither"),
        (b"\n# nothing\n", "no items"),
        ("water".encode("utf-16"), "not UTF-8"),
        (b"go\n" * (MOST_ITEMS + 1), "too long for a protocol"),
    ],
    ids=range(8),
)
def test_a_fault_is_named_with_its_line(tmp_path, content, message):
    with pytest.raises(UserError, match=message):
        labels(tmp_path, content)
