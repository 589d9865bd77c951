"""A table gives the same answers however it was saved."""

import gzip
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter

from bestguess import estimate, shrink

ROWS = [("007", 1234.5, 0.5), ("007", -25.077, 2.0), ("Müller", 0.125, 1.25), ("Müller", None, 3.0)]
ROWS += [("1E5", 12.0, 1.0), ("1E5", 7.75, 0.25), ("Müller", 3.5, 1.0)]
FRAME = pl.DataFrame(ROWS, ["lot", "x", "se"], orient="row")
CLEAN = FRAME.write_csv()
GERMAN = FRAME.write_csv(separator=";", decimal_comma=True)
MISSING = ("NA", "n/a", "NaN", "null", "None", "missing", "-", ".", "?", "#N/A", "#DIV/0!")
COMMANDS = [
    "estimate sd {} --value x --by lot",
    "shrink means {} --value x --se se --prior 'normal(0, 5)'",
]


def with_cells(spell):
    cells = [None if x is None else spell(x) for x in FRAME["x"]]
    return FRAME.with_columns(x=pl.Series(cells)).write_csv()


def write_workbook(path, rows=ROWS):
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("Notes").write(0, 0, "Nothing here")
        sheet = book.add_worksheet("Data")
        sheet.set_column(2, 2, 12, book.add_format({"num_format": "#,##0.000"}))
        for place, cells in enumerate([("Assays",), (), FRAME.columns, *rows]):
            sheet.write_row(place, 1, cells)


FORMS = {
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": FRAME.write_csv(null_value="NA").replace(",", "   "),
    "decimal commas": GERMAN,
    "quoted decimal commas": FRAME.write_csv(decimal_comma=True),
    "thousands": with_cells("{:,}".format),
    "German thousands": GERMAN.replace("1234", "1.234"),
    "percentages": with_cells(lambda x: f"{100 * x:.1f}%"),
    "Unicode minus": CLEAN.replace("-", "−"),
    "spaces around cells": CLEAN.replace(",", " , "),
    "upper-case header": CLEAN.replace("lot,x,se", "lot,X,SE"),
    "title rows": 'Assays, by lot\n"Exported: today"\n\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "units row": CLEAN.replace("se\n", "se\n,mg/L,mg/L\n", 1),
    "Markdown fence": f"```csv\n{CLEAN}```\n",
    "full-width digits": CLEAN.replace("12.0", "１２．０").replace("7.75", "７.75"),
    "DOS end of file": CLEAN + "\x1a",
    "mixed line ends": CLEAN.replace("\n", "\r\n", 3),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    **{f"missing as {x}": FRAME.write_csv(null_value=x) for x in MISSING},
    **{name: CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "gzip": gzip.compress(GERMAN.encode("cp1252")),
    "JSON Lines": FRAME.write_ndjson(),
    "Parquet": FRAME.write_parquet,
    "xlsx": write_workbook,
}


def assert_same_answers(bestguess, path):
    Path("clean.csv").write_text(CLEAN, "utf-8")
    for command in COMMANDS:
        ours, clean = (bestguess(command.format(name)).table for name in (path, "clean.csv"))
        assert ours["lot"].str.strip_chars().to_list() == clean["lot"].to_list()
        assert {"007", "1E5", "Müller"} == set(clean["lot"])
        for name in ("best_guess", "lower", "upper"):
            np.testing.assert_array_equal(ours[name], clean[name])


@pytest.mark.parametrize("source", ["in", "'i[n]'"], ids=["in memory", "streamed"])
@pytest.mark.parametrize("name", FORMS)
def test_each_form_gives_the_same_answers(bestguess, name, source):
    form = FORMS[name]
    if callable(form):
        form("in")
    else:
        Path("in").write_bytes(form.encode() if isinstance(form, str) else form)
    assert_same_answers(bestguess, source)


@pytest.mark.parametrize("sheet", ["data", "2"])
def test_a_sheet_is_chosen_by_name_or_number(bestguess, sheet):
    write_workbook("in.xlsx")
    assert_same_answers(bestguess, f"in.xlsx --sheet {sheet}")


@pytest.mark.parametrize(
    "kind", [pd.DataFrame, pl.DataFrame, pa.table, dict], ids=["pandas", "Polars", "Arrow", "lists"]
)
def test_each_kind_of_frame_gives_the_same_answers(bestguess, kind):
    Path("clean.csv").write_text(CLEAN, "utf-8")
    data = kind(FRAME.to_dict(as_series=False))
    results = [
        estimate.sd("x", by="lot", data=data),
        shrink.means("x", se="se", prior="normal(0, 5)", data=data),
    ]
    for command, result in zip(COMMANDS, results, strict=True):
        clean = bestguess(command.format("clean.csv")).table
        np.testing.assert_array_equal(np.asarray(result.table()["upper"]), clean["upper"])


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("text", "place", "way_out"),
    [
        ("lot;x;se\na;25.077;1\n", "'x', row 2", "--decimal"),
        ("lot,x,se\na,5,1\na,12%,1\n", "'x', row 3", "Write % in all"),
        ("lot,x,se\na,5,1\na,<0.5,1\n", "'x', row 3", "empty the cell"),
        ("lot,x,se\na,5,1\nTotal,5,1\n", "'lot', row 3", "--totals drop"),
        ("lot,x,se,x\na,5,1,6\n", "Columns 2 and 4", "Rename"),
    ],
)
def test_what_is_never_guessed_writes_nothing(bestguess, command, text, place, way_out):
    Path("in.csv").write_text(text)
    run = bestguess(f"{command.format('in.csv')} -o out.csv")
    assert (run.code, Path("out.csv").exists()) == (2, False)
    assert place in run.messages
    assert way_out in run.messages


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--decimal point --totals keep", [25.077, 3]),
        ("--decimal comma --totals drop", [25077]),
    ],
)
def test_the_ways_out_work(bestguess, options, expected):
    Path("in.csv").write_text("lot;x\na;25.077\nTotal;3\n")
    run = bestguess(f"shrink means in.csv --value x --se 1 --prior flat {options}")
    assert run.table["best_guess"].to_list() == expected


def test_several_keys_give_one_row_for_each_pair(bestguess):
    Path("in.csv").write_text("site,lot,x\nN,a,1\nS,a,10\nN,b,5\nN,a,3\nS,a,14\nN,b,9\n")
    for command in ("estimate mean", "shrink means --prior flat"):
        table = bestguess(f"{command} in.csv --value x --by site lot").table
        assert table.select("site", "lot").rows() == [("N", "a"), ("S", "a"), ("N", "b")]
        np.testing.assert_allclose(table["best_guess"], [2, 12, 7])


def test_a_workbook_says_how_it_was_made(bestguess):
    Path("in.csv").write_text(CLEAN, "utf-8")
    command = f"{COMMANDS[0].format('in.csv')} -o out.xlsx"
    bestguess(command)
    assert (f"bestguess {command}",) in openpyxl.load_workbook("out.xlsx")["About"].values


@pytest.mark.parametrize("output", ["in.csv", "./in.csv", "link.csv"])
def test_the_output_never_replaces_the_input(bestguess, output):
    Path("in.csv").write_text(CLEAN, "utf-8")
    Path("link.csv").hardlink_to("in.csv")
    assert "never replaced" in bestguess(f"{COMMANDS[1].format('in.csv')} -o {output}").messages
    assert Path("in.csv").read_text("utf-8") == CLEAN


def test_each_layout_gives_the_same_answers(bestguess):
    Path("long.csv").write_text("lot,x\na,1\nb,4\na,2\nb,7\nc,3\nc,5\n")
    Path("wide.csv").write_text("lot,2023,2024\na,1,2\nb,4,7\nc,3,5\n")
    Path("sums.csv").write_text(f"m,sd,n\n1.5,{0.5**0.5},2\n5.5,{4.5**0.5},2\n4,{2**0.5},2\n")
    for verb, mean in [("estimate mean", "--sample-mean"), ("shrink means", "--value")]:
        long = bestguess(f"{verb} long.csv --value x --by lot").table
        for layout in ("wide.csv --value 2023 2024", f"sums.csv {mean} m --sample-sd sd --n n"):
            np.testing.assert_allclose(bestguess(f"{verb} {layout}").table["upper"], long["upper"])


def test_ratios_are_shrunk_on_the_log_scale(bestguess):
    # The log is 1 with error 1, so under normal(0, 1) the posterior of the log is normal(½, √½).
    reach = np.exp(1.959963984540054)
    Path("in.csv").write_text(f"or,lower,upper,p\n{np.e},{np.e / reach},{np.e * reach},0.3173105\n")
    for errors in ("--lower lower --upper upper", "--p-value p", "--se 1"):
        options = f"--value or {errors} --ratio --prior 'normal(0, 1)' --threshold 1"
        row = bestguess(f"shrink means in.csv {options}").table.row(0, named=True)
        assert row["prob_above"] == pytest.approx(0.76025, abs=1e-5)
        assert row["upper_guess"] == pytest.approx(np.exp(0.5) * reach**0.5**0.5)
        assert row["best_guess"] == pytest.approx(np.exp(0.5))


GERMAN_PROFILE = """<?xml version="1.0"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>de-DE</value></prop></item>
</oor:items>"""


@pytest.fixture(scope="module")
def libreoffice(tmp_path_factory):
    program = shutil.which("soffice")
    if program is None:
        pytest.skip("LibreOffice is not installed")
    profile = tmp_path_factory.mktemp("libreoffice")
    (profile / "user").mkdir()
    (profile / "user" / "registrymodifications.xcu").write_text(GERMAN_PROFILE)

    def convert(kind, *arguments):
        command = [program, f"-env:UserInstallation={profile.as_uri()}", "--headless"]
        command += ["--convert-to", kind, "--outdir", "saved", *arguments]
        subprocess.run(command, check=True, capture_output=True, timeout=120)

    return convert


@pytest.mark.parametrize("kind", ["xlsx", "xls", "ods", "csv"])
def test_what_a_german_libreoffice_saves_is_read(bestguess, libreoffice, kind):
    write_workbook("in.xlsx")
    # Semicolons, Windows-1252, cells as they are shown, the second sheet.
    as_shown = "csv:Text - txt - csv (StarCalc):59,34,1,1,,0,false,true,true,false,false,2"
    libreoffice(as_shown if kind == "csv" else kind, "in.xlsx")
    [saved] = Path("saved").iterdir()
    assert kind != "csv" or "1.234,500" in saved.read_text("cp1252")
    assert_same_answers(bestguess, saved)


def test_a_german_libreoffice_opens_our_output(bestguess, libreoffice):
    Path("in.csv").write_text("lot;x;se\n=1+1;-1.234,5;0,5\n")
    expected = bestguess(COMMANDS[1].format("in.csv")).table["best_guess"].item()
    for name in ("text.csv", "book.xlsx"):
        bestguess(f"{COMMANDS[1].format('in.csv')} -o {name}")
    libreoffice("xlsx", "--infilter=CSV:59,34,76", "text.csv")
    libreoffice("xlsx", "book.xlsx")
    for name, text in [("text", "'=1+1"), ("book", "=1+1")]:
        lot, x, _, guess, *_ = openpyxl.load_workbook(f"saved/{name}.xlsx").active[2]
        assert (lot.value, lot.data_type, x.value) == (text, "s", -1234.5)
        assert guess.value == pytest.approx(expected, rel=1e-13)
