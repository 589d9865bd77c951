import datetime
import gzip
import pickle
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from bestguess import InputError
from bestguess.tables import limits
from bestguess.tables.arguments import Arguments
from bestguess.tables.reading import pieces, read_table
from bestguess.tables.wanted import Wanted


@pytest.fixture
def read(tmp_path):
    def read(content, numbers=("x",), **options):
        path = tmp_path / "in"
        if isinstance(content, list):
            write_workbook(path, {"Sheet": content})
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(path, Wanted(numbers, **options))
        for name in numbers:
            table.numbers(table.find(name))
        return table

    return read


def write_workbook(path, sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for row, cells in enumerate(rows):
                sheet.write_row(row, 0, cells)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("id;x;y\na;25.077;0,5\n", {}, [25077]),
        ("id;x;y\na;25.077;0.5\n", {}, [25.077]),
        ("id;x\na;25.077\n", {"decimal": "."}, [25.077]),
        ("id;x\na;25.077\n", {"counts": ("x",)}, [25077]),
        ('id,x\na,"25,077"\n', {"counts": ("x",)}, [25077]),
        ('id,x,tags\na,25.077,"1,2"\nb,3,none of them\n', {}, [25.077, 3]),
        ("id\tx\na\t25.077\nb\t24.900\n", {}, [25.077, 24.9]),
        ('id,x\na,"1,5"\nb,"1,234"\n', {}, [1.5, 1.234]),
        ("id;x\na;1 234,5\nb;1\u202f000\nc;1.000.000\n", {}, [1234.5, 1000, 1e6]),
        ('id,x\na,1\'234.5\nb,"12,34,567"\n', {}, [1234.5, 1234567]),
        ("id;x\na;12%\nb;−12,3 %\nc;NA\n", {}, [0.12, -0.123, np.nan]),
        ("id;x\na;1,23E-12\n", {}, [1.23e-12]),
        ("id,x\na,TRUE\nb,no\nc,\n", {}, [1, 0, np.nan]),
        ("x\n10,1\n10,3\n", {}, [10.1, 10.3]),
        ("x\nid,x\na,1\n", {}, [1]),
        ("Mean x per lot\n\nid   x\n a  1.5\n", {}, [1.5]),
        ("sep=;\nid;x\na;1,5\n", {}, [1.5]),
        ("x^2,x\n1,2\n", {}, [2]),
        ('id,x\n5" pipe,1\nrod,2\n6" pipe,3\n', {}, [1, 2, 3]),
        ('id, x\n"a, b" , "1.5"\n', {}, [1.5]),
        ("id,x\na,1,\nb,2,,\n", {}, [1, 2]),
        ('"Run\n7"\n\nid,x\r\n"a\r\nb",1\r\n , \r\nc\r\n', {}, [1, np.nan]),
        ("id,x\na,1\nTotal,1\n", {"totals": "drop"}, [1]),
        ("id,x\nBP,1\nTotal,2\n", {"totals": "keep"}, [1, 2]),
        ("id,x\na,1\nTotal,\n", {}, [1, np.nan]),
        ("id,x\ntotal,1\ntotal,2\ndissolved,3\n", {}, [1, 2, 3]),
        ("id,x\na,１００\nb,－１．５\n", {}, [100, -1.5]),
        ("id,x,y\nUnit,(mg/L),[a.u.]\na,1,2\n", {}, [1]),
        ("x,y\nµm,°C\n1,2\n", {}, [1]),
        ("id,x,y\n,%\na,1,2\n", {}, [1]),
        ("Title\nid,x\n,-\na,1\n", {}, [1]),
        ([["id", "x"], ["", "kg/m³"], ["a", 1]], {}, [1]),
        ("x,y\n-,-\n1,2\n", {}, [np.nan, 1]),
        ("id,x\nA,-\nB,1\n", {}, [np.nan, 1]),
        (",id,x\n,A,-\n,B,1\n", {}, [np.nan, 1]),
        ("id,x\n,N/A\nB,1\n", {}, [np.nan, 1]),
        ("id,lot,x\n,A,-\n,B,1\n", {"keys": ("lot",)}, [np.nan, 1]),
        ('{"x": NaN}\n\n{"x": "1,5"}\n{"x": 1.234}\n', {}, [np.nan, 1.5, 1.234]),
        ([["x"], [1.23e-12], ["1,5"], [1.234], ["1.234"]], {}, [1.23e-12, 1.5, 1.234, 1234]),
    ],
)
def test_numbers_are_read_as_meant(read, content, options, expected):
    np.testing.assert_array_equal(read(content, **options).numbers("x").values, expected)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id;x\na;25.077\n", "row 2 of .*'25.077'.*--decimal"),
        ('id,x\na,987\nb,"1,234"\n', "row 3 of .*--decimal"),
        ("id\tx\na\t987\nb\t1.234\n", "row 3 of .*--decimal"),
        ("id;x\na;0,5\nb;0,25\nc;0.5\n", "row 4 of .*same mark"),
        ("id,x\na,5\nb,12%\n", "row 3 of .*mixes percentages"),
        ("Title\n\nid,x\na,1\n\nb,<0.5\n", "row 6 of .*'<0.5'.*censored"),
        ("id,x\na,n.d.\n", "censored"),
        ("id,x\n,n.d.\nb,1\n", "row 2 of .*censored"),
        ("id,x\n,failed\nb,1\n", "row 2 of .*not a number"),
        ("id,x\n,mg\nb,oops\n", "row 3 of .*not a number"),
        ([["id", "x"], ["", "mg"], ["b", "oops"]], "row 3 of .*not a number"),
        ("id,x\na,1\nb,١٢\n", "row 3 of .*not a number"),
        ("id,x\na,10²\n", "row 2 of .*not a number"),
        ("id,x\na,(0.5)\n", "row 2 of .*minus sign in front"),
        ("id,x\na,0.5-\n", "row 2 of .*minus sign in front"),
        ("id,x\nlot 7\0,1\n", "NUL character after 'lot 7'"),
        ("id,x\na,12 mg\n", "row 2 of .*'12 mg'.*not a number"),
        ("id,x\na,1\nb,2\nTOTAL:,3\n", "row 4 of .*--totals drop"),
        ("id,x\na,1\nb,2\nAverage,1.5\n", "row 4 of .*--totals drop"),
        ("x,id,x\n1,a,2\n", "Columns 1 and 3 .* both named 'x'"),
        ("Title\nid;xx\na;1\n", "no column 'x'. Did you mean 'xx'"),
        ("id,x\na,1\nb,1,5\n", "Row 3 .* has 3 cells"),
        ('id,x\na,1\n"b,2\nc,3\n', "Row 3 .* never closed"),
        ("id,x\na,oops\nid,x\nb,1\n", "row 2 of .*'oops'"),
        ('[\n {"x": 1}\n]', "no JSON object in row 1"),
        ("id,x\n", "no rows"),
        ("", "empty"),
        (bytes(range(256)), "not text"),
        (b"PK\x03\x04broken", "cannot be read as a workbook"),
        (b"PAR1\0broken", "cannot be read as Parquet"),
        (gzip.compress(b"x\n1\n" * 99)[:-9], "Cannot read"),
        ('{"x": 1}\n[1]\n', "no JSON object in row 2"),
        ([[], ["id", "x"], ["a", 1], ["b", "<0.5"]], "row 4 of .*censored"),
        ([["x"], [1.5], [datetime.date(2020, 5, 1)]], "row 3 of .*not a number"),
        ("x" + ",c" * limits.COLUMNS + "\n1\n", "16,385 columns"),
        ("id,x\n" + "a" * (limits.CELL_LENGTH + 1) + ",1\n", "row 2 of .*100,000 bytes"),
        ("a" * 300_000, "Row 1 of .*100,000 bytes"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_what_cannot_be_read_is_refused_with_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_a_bare_list_of_numbers_needs_no_header(read):
    assert read("10,1\n10,3\n", numbers=()).frame.to_dict(as_series=False) == {
        "value": ["10,1", "10,3"]
    }


def test_keys_and_names_that_look_alike_are_alike(read):
    table = read("Gro\u0308ße,x\nMüller 2,1\nMu\u0308ller 2,2\nMüller\u00a02 ,3\nMuller 2,4\n")
    assert table.keys(table.find("größe")).to_list() == ["Müller 2"] * 3 + ["Muller 2"]


def test_a_point_in_a_long_file_with_decimal_commas_marks_thousands(read):
    half = "a;1,5\nb;2\n" * 60_000
    values = read(f"id;x\n{half}c;25.077\nd;\ne;1.234,5\n{half}").numbers("x").values
    expected = [1.5, 2] * 60_000
    np.testing.assert_array_equal(values, [*expected, 25077, np.nan, 1234.5, *expected])


@pytest.mark.parametrize(
    ("row", "message"),
    [("Total,1", "--totals drop"), ("a" * 100_001 + ",1", "100,000 bytes"), ("a,<1", "censored")],
    ids=["total", "long", "censored"],
)
def test_a_long_file_gets_the_same_checks(read, row, message):
    half = "a,1\n" * 100_000
    with pytest.raises(InputError, match=f"row 100002 of .*{message}"):
        read(f"id,x\n{half}{row}\n{half}")


def test_spreadsheet_errors_are_missing_with_a_note(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["x", 1.5])
        sheet.write_formula(2, 0, "=1/0", None, "#DIV/0!")
    (tmp_path / "in.csv").write_text("x\n1.5\n#DIV/0!\n")
    for path in tmp_path.iterdir():
        inputs = Arguments(read_table(path, Wanted(("x",))))
        np.testing.assert_array_equal(inputs.column("x", "values").values, [1.5, np.nan])
        assert inputs.notes.column(2).to_list() == [None, "Column 'x' holds #DIV/0!"]


def test_the_sheet_is_the_one_with_the_columns(tmp_path):
    path = tmp_path / "in.xlsx"
    write_workbook(path, {"Notes": [["hello"]], "May": [["x"], [1]], "June": [["x", "y"], [2, 3]]})
    assert read_table(path, Wanted(("y",))).frame["x"].item() == 2
    assert read_table(path, Wanted(("x",), sheet="may")).frame["x"].item() == 1
    with pytest.raises(InputError, match=r"'May', 'June'. Add --sheet"):
        read_table(path, Wanted(("x",)))
    with pytest.raises(InputError, match="Did you mean 'June'"):
        read_table(path, Wanted(("x",), sheet="Jne"))


def test_a_merged_key_belongs_to_all_its_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "in.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["lot", "x"])
        sheet.merge_range(1, 0, 2, 0, "A")
        sheet.write_column(1, 1, [1, 2])
    table = read_table(tmp_path / "in.xlsx", Wanted(("x",), keys=("lot",)))
    assert table.frame.rows() == [("A", 1), ("A", 2)]


def test_files_that_unpack_too_far_are_refused(read, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GZIP_FREE_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "WORKBOOK_BYTES", 1 << 20)
    rows = b"x\n" + b"1\n" * (1 << 20)
    with pytest.raises(InputError, match="Unpack it first"):
        read(gzip.compress(rows))
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", rows)
    with pytest.raises(InputError, match="limit for a workbook"):
        read((tmp_path / "big.xlsx").read_bytes())
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "x")
        sheet.write("XFD1000000", 1)
    with pytest.raises(InputError, match="reaches cell XFD1000000"):
        read((tmp_path / "far.xlsx").read_bytes())


@pytest.mark.parametrize("name", ["in.csv", "in.csv.gz", "in.utf16", "in.parquet", "in.jsonl"])
def test_pieces_hold_every_row_once(tmp_path, name):
    frame = pl.DataFrame({"id": [f'ü"\n{row}' for row in range(60)], "x": np.arange(60) + 0.125})
    text = "Title\n" + frame.write_csv(separator=";", decimal_comma=True)
    path = tmp_path / name
    match path.suffix:
        case ".parquet":
            frame.write_parquet(path)
        case ".jsonl":
            frame.write_ndjson(path)
        case ".gz":
            path.write_bytes(gzip.compress(text.encode()))
        case suffix:
            path.write_text(text, "utf-16" if suffix == ".utf16" else "cp1252")
    sent = pickle.loads(pickle.dumps(pieces(path, Wanted(("x",)), size=300)))
    tables = [table for piece in sent for table in piece.batches()]
    assert len(tables) > 1 or name == "in.utf16"
    assert pl.concat(table.frame["id"] for table in tables).equals(frame["id"])
    assert [x for table in tables for x in table.numbers("x").values] == frame["x"].to_list()


def test_an_error_in_a_late_piece_names_the_row_of_the_file(tmp_path):
    (tmp_path / "in.csv").write_text("Title\nid,x\n" + "a,1\n" * 97 + "b,oops\n")
    [table] = pieces(tmp_path / "in.csv", Wanted(("x",)), size=100)[-1].batches()
    with pytest.raises(InputError, match=r"row 100 of .*in\.csv"):
        table.numbers("x")


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.sampled_from(["id,x\n", "x;id\r\n", "x\n", "id x\n", '{"x":', ""]),
    st.text('x10,.;"\t\r\n -%e{}ü', max_size=40),
)
def test_any_text_gives_a_table_or_a_message(tmp_path_factory, header, body):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes((header + body).encode())
    try:
        table = read_table(path, Wanted(("x",)))
        assert table.numbers(table.find("x")).values.shape == (table.frame.height,)
    except InputError as error:
        assert str(error).endswith(".")
