"""The report: findings, pictures, table, notes and method."""

import base64
import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import metadata, resources
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bestguess.atomic import replacing
from bestguess.errors import InputError
from bestguess.numerics.arrays import quiet
from bestguess.plots.canvas import Picture, as_svg
from bestguess.plots.kinds import PICTURES
from bestguess.plots.subject import NAMED_ROWS, Subject
from bestguess.report.excerpt import excerpt
from bestguess.tables.calls import written
from bestguess.tables.text import counted, safe

if TYPE_CHECKING:
    from bestguess.result import Result


@quiet
def write(
    result: "Result",
    path: str | PathLike[str],
    *,
    title: str | None = None,
    command: str | None = None,
    respell: Callable[[str], str] = str,
    **options: Any,
) -> None:
    """Write a page that needs no network. `options` are the keywords of `Result.table`.

    `command` is what repeats the report; by default, the Python call. `respell` rewrites the
    keywords that sentences quote, for readers who know them as a command's options.
    """
    import jinja2

    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page. End its name in .html, not {Path(path).name}.")
    answers = result.asked(**options)
    subject = Subject(answers, in_browser=True)
    size = result.layout.size
    files = resources.files("bestguess.report")
    script = files.joinpath("table.js").read_text("utf-8")
    template = jinja2.Template(
        files.joinpath("page.html").read_text("utf-8"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    notes = answers.notes.counts(size)

    def said(sentence: str) -> list[str]:
        """Plain text and code in turn."""
        return safe(respell(sentence)).split("`")

    page = template.render(
        title=safe(
            title or f"Best guess for {'the' if size == 1 else 'each'} {result.quantity.name}"
        ),
        size=counted(size, "row") if size > 1 else "",
        findings=[safe(sentence) for sentence in result.findings(**options)],
        warnings=[said(warning) for warning in result.warnings],
        pictures=[(picture, as_svg(picture)) for picture in _pictures(subject)],
        table=excerpt(subject),
        notes=[(said(text), counted(count, "row")) for text, count in notes.items()],
        method=[said(sentence) for sentence in [*result.method(), _answers_are(subject)]],
        command=[
            safe(line) for line in (command or _call(result, path, title, options)).splitlines()
        ],
        version=metadata.version("bestguess"),
        style=files.joinpath("page.css").read_text("utf-8"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with replacing(Path(path)) as temporary:
        temporary.write_text(page, "utf-8", newline="\n")


def _pictures(subject: Subject) -> Iterator[Picture]:
    if subject.size == 1:
        kinds = ["unit", "loss"]
    elif subject.size <= NAMED_ROWS:
        kinds = ["forest", "shrinkage", "unit", "prior", "funnel", "check"]
    else:
        kinds = ["shrinkage", "prior", "forest", "unit", "funnel", "check"]
    for kind in kinds:
        # A picture that does not suit this result says so, and the report does without it.
        with suppress(InputError):
            yield PICTURES[kind](subject)


def _answers_are(subject: Subject) -> str:
    answers = subject.answers
    return (
        f"The best guess is {answers.loss.summary} ({answers.loss} loss). The "
        f"{subject.interval_name} is the {answers.request.kind} one: given the model, it holds the "
        "true value with that probability."
    )


def _call(
    result: "Result", path: str | PathLike[str], title: str | None, options: dict[str, Any]
) -> str:
    given = options if title is None else {"title": title, **options}
    keywords = (f"{name}={written(value, name)}" for name, value in given.items())
    report = f"result.report({', '.join([repr(Path(path).name), *keywords])})"
    return f"result = {result.call}\n{report}" if result.call else report
