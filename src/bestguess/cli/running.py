"""One command from start to finish: read, call the verb, and write or show its answers."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from bestguess import partitioned
from bestguess.cli import outputs, terminal
from bestguess.cli.call import Call, missing_keywords, read_call
from bestguess.cli.commands import name_and_version
from bestguess.cli.parsing import keywords_of
from bestguess.cli.spelling import respell
from bestguess.errors import InputError
from bestguess.partitioned.sources import names_folder
from bestguess.result.request import Request
from bestguess.tables.layout import Layout
from bestguess.tables.reading import read_table
from bestguess.tables.short_table import best_selected, short_table
from bestguess.tables.table import Table, folded
from bestguess.tables.text import quoted
from bestguess.tables.wanted import Wanted
from bestguess.tables.writing import write_table

_SHOWN_ROWS = 30
_SHOWN_BESIDE_A_FILE = 10


def run(verb: str, quantity: str, words: Sequence[str]) -> None:
    try:
        call = read_call(verb, quantity, words)
        Request(**call.answers)
        paths = outputs.destinations(call)
        if _streams(call, paths):
            _run_in_parts(call, paths)
        else:
            _run_in_memory(call, paths)
    except InputError as error:
        raise InputError(respell(str(error))) from error


def _streams(call: Call, paths: Mapping[str, str]) -> bool:
    if not call.files or call.verb == "compare":
        return False
    if whole := {"report", "plot"} & paths.keys():
        if "scheduler" in call.options:
            raise InputError(f"`{whole.pop()}` needs all rows here at once. Leave out `scheduler`.")
        if "output" in paths and names_folder(paths["output"]):
            raise InputError(
                f"`{whole.pop()}` needs all rows at once, and a folder is written in parts. "
                "Give `output` the name of one file, such as out.parquet."
            )
        return False
    return "scheduler" in call.options or partitioned.should_stream(call.files, paths.get("output"))


def _run_in_memory(call: Call, paths: Mapping[str, str]) -> None:
    source = _read(call)
    keywords = _completed(call, source)
    result = call.function(**keywords, **({} if source is None else {"data": source}))
    frame = outputs.with_respelled_notes(result.table(**call.answers))
    guarded = 0

    def sentences() -> list[str]:
        return [respell(sentence) for sentence in result.sentences(**call.answers)]

    def table(path: Path) -> None:
        nonlocal guarded
        about = []
        if path.suffix.lower() == ".xlsx":
            about = [*sentences(), f"Made by {name_and_version()} with:", call.text]
        guarded = write_table(frame, path, source=source, about=about)

    title = Path(call.files[0]).name if call.files and call.files[0] != "-" else None
    writers: dict[str, Callable[[Path], object]] = {
        "output": table,
        "save_prior": lambda path: result.prior.save(path),
        "report": lambda path: result.report(
            path, title=title, command=call.text, respell=respell, **call.answers
        ),
        "plot": lambda path: result.plot(path=path, **_plot_options(call)),
    }
    outputs.write_all(writers, paths)
    if _is_piped(call, paths):
        guarded = outputs.write_standard_output(frame, source)

    def show() -> None:
        if call.verb == "compare":
            # A comparison is read whole.
            terminal.show(short_table(frame, max_rows=frame.height), [*sentences(), *_wrote(paths)])
        else:
            notes = result.asked(**call.answers).notes.counts()
            _show(call, paths, frame, frame.height, sentences(), notes, result.layout.unused)

    _finish(call, paths, show, getattr(result, "warnings", ()), guarded)


def _run_in_parts(call: Call, paths: Mapping[str, str]) -> None:
    _check_complete(call, call.keywords, None)
    sys.stdout.flush()
    outcome = partitioned.run(
        call.function,
        list(call.files),
        sys.stdout.buffer if _is_piped(call, paths) else paths.get("output"),
        table=call.answers,
        wanted=call.wanted,
        scheduler=call.options.get("scheduler"),
        scratch=call.options.get("scratch"),
        before_writing=outputs.with_respelled_notes,
        **call.keywords,
    )
    if "save_prior" in paths and outcome.prior is not None:
        outcome.prior.save(paths["save_prior"])

    def show() -> None:
        said, head = [respell(sentence) for sentence in outcome.sentences], outcome.head
        _show(call, paths, head, outcome.rows, said, outcome.notes, _unused(call, head))

    _finish(call, paths, show, outcome.warnings, outcome.guarded)


def _unused(call: Call, head: pl.DataFrame) -> list[str]:
    """The input's idle columns, as far as the first answers of a large job show them."""
    if "by" in call.keywords:
        return []
    given = head[:, : [name.startswith("best_guess") for name in head.columns].index(True)]
    roles = {
        folded(name): keyword
        for keyword, value in call.keywords.items()
        for name in Wanted.of({keyword: value}).names
    }
    used = {name: roles[folded(name)] for name in given.columns if folded(name) in roles}
    return Layout(head.height, source=given, keeps_rows=bool(used), used=used).unused


def _is_piped(call: Call, paths: Mapping[str, str]) -> bool:
    return "output" not in paths and (not sys.stdout.isatty() or "output" in call.options)


def _show(
    call: Call,
    paths: Mapping[str, str],
    head: pl.DataFrame,
    rows: int,
    said: Sequence[str],
    notes: Iterable[str],
    unused: Sequence[str],
) -> None:
    most = _SHOWN_BESIDE_A_FILE if "output" in paths else _SHOWN_ROWS
    # One row more is shorter than a line that says so.
    most, request = rows if rows == most + 1 else most, Request(**call.answers)
    if request.selects and rows > min(most, head.height):
        best = best_selected(head, most, lowest=request.lower_is_better)
        if best.height:
            order = "the farthest out on each side" if request.two_sided else "the best"
            head, said = best, [f"The table shows selected rows, {order} first.", *said]
    table = short_table(head, max_rows=most, size=rows)
    table, said = table.with_marks(map(respell, notes), [*said, *_wrote(paths)])
    if table.omitted and "output" not in paths:
        said.append("For all the rows, add -o FILE, such as -o out.csv or -o out.xlsx.")
    terminal.show(table, said, unused)


def _wrote(paths: Mapping[str, str]) -> list[str]:
    return [f"Wrote {', '.join(paths.values())}."] if paths else []


def _finish(
    call: Call,
    paths: Mapping[str, str],
    show: Callable[[], None],
    warnings: Sequence[str],
    guarded: int,
) -> None:
    if sys.stdout.isatty() and not _is_piped(call, paths):
        show()
    else:
        for warning in warnings:
            terminal.tell(f"Warning: {respell(warning)}")
    outputs.tell_of_apostrophes(guarded)


def _read(call: Call) -> Table | None:
    if not call.files:
        return None
    if partitioned.should_stream(call.files):
        return partitioned.read_all(list(call.files), call.wanted)
    return read_table(call.files[0], call.wanted)


def _completed(call: Call, source: Table | None) -> Mapping[str, Any]:
    """The keywords, with a file's only column for the readings if none was named."""
    keywords, first = dict(call.keywords), next(iter(keywords_of(call.function)))
    if source is not None and source.frame.width == 1 and first not in keywords:
        keywords[first] = source.frame.columns[0]
    _check_complete(call, keywords, source)
    return keywords


def _check_complete(call: Call, keywords: Mapping[str, Any], source: Table | None) -> None:
    missing = missing_keywords(call.function, keywords)
    first = next(iter(keywords_of(call.function)))
    if call.files and not missing and not Wanted.of(keywords).numbers:
        missing = [first]
    if not missing:
        return
    if not call.files:
        raise InputError(f"`{missing[0]}` is needed. Give numbers, or a file and a column's name.")
    names = [] if source is None else source.frame.columns
    listed = f" The columns are {', '.join(map(quoted, names[:20]))}." if names else ""
    raise InputError(f"Say which column to use, with `{missing[0]}`.{listed}")


def _plot_options(call: Call) -> dict[str, Any]:
    names = {"plot_kind": "kind", "kind": "interval"}
    chosen = {name: call.options[name] for name in ("plot_kind", "unit") if name in call.options}
    return {names.get(name, name): value for name, value in {**call.answers, **chosen}.items()}
