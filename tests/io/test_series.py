import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from earmark import InputError
from earmark.io.series import read_series


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("series") / "series.txt"

    def read(text, encoding="utf-8", **options):
        path.write_bytes(text.encode(encoding))
        series, read.caveats = read_series(path, **options)
        return [(one.name, one.values.tolist()) for one in series]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "1.5\n-2\n1200.25\n",
        "# made by hand\n 1.5e0\r\n-2.\r\n+1200.25",
        "1,5\n-2\n1200,25\n",
        "Export of 3 May\n\nvolts\n1,5\n−2,0\n1.200,25\n",
        'volts\n1.5\n-2\n"1,200.25"\n',
        "1.5 -2 1200.25",
        "1.5,-2,1200.25\n",
        "when;volts\nMon;1,5\nTue;-2\nWed;1\u00a0200,25\nTotal;1199,75\n",
        "when\tvolts\n-\tV\n10:00\t1.5\n10:01\t-2\n10:02\t1200.25\n",
    ],
)
def test_one_series_as_people_save_it(read, text):
    assert [values for _, values in read(text)] == [[1.5, -2, 1200.25]]


def test_columns(read):
    assert read("a b\n1  2\n3  4\n5  6\n") == [("a", [1, 3, 5]), ("b", [2, 4, 6])]
    table = "Größe,note,b\n1,x,2\n3,y,4\n5,z,\n"
    assert read(table, "utf-16") == [("Größe", [1, 3, 5]), ("b", [2, 4])]
    assert "note" in read.caveats[0].text
    assert read(table, columns=["B", "1"]) == [("b", [2, 4]), ("Größe", [1, 3, 5])]


def test_joining_values_across_an_empty_line_is_reported(read):
    assert read("1\n2\n\n3\n") == [("column 1", [1, 2, 3])]
    assert [caveat.code for caveat in read.caveats] == ["lines-skipped"]


def test_the_user_settles_what_is_ambiguous(read):
    assert read("1,5\n2,5\n", decimal="comma") == [("column 1", [1.5, 2.5])]
    assert read("1,5\n2,5\n", decimal="point") == [("column 1", [1, 2]), ("column 2", [5, 5])]
    assert read("a;b\n1,234;x\n999;y\n", decimal="point") == [("a", [1234, 999])]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1,5\n2,5\n", "may be one number or two"),
        ("a;b\n1,234;x\n999;y\n", "decimals or thousands"),
        ("NaN\n1\n2\n", "line 1: column 1 holds 'NaN'"),
        ("1\n#DIV/0!\n2\n3\n", "line 2: column 1 holds '#DIV/0!'"),
        ("1\n1e999\n2\n", "line 2"),
        ("a,b\n1,2\n3,\n5,6\n", "line 3: b has no value"),
        ("a,b\n1,2\n3,4,5\n5,6\n", "line 3 has more cells"),
        ("just words\n", "no column holds numbers"),
        ("# nothing else\n", "no column holds numbers"),
    ],
)
def test_refusals_name_the_cause(read, text, reason):
    with pytest.raises(InputError, match=reason):
        read(text)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=3))
def test_numbers_come_back_exactly(read, values):
    assert read("\n".join(map(repr, values))) == [("column 1", values)]


@given(st.lists(st.sampled_from([*'12,,;. \t\n\n\n#-"a', "nan", "Total", "1.5"])).map("".join))
def test_any_text_is_read_or_refused(read, text):
    with contextlib.suppress(InputError):
        assert read(text)
