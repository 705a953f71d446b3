"""What the research commands share: options, worker processes, and results on a terminal."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Annotated

import typer
lazy from joblib import parallel_config
lazy from rich import box
lazy from rich import table as rich_table
lazy from rich.console import Console

from kinact.utils.console import print_stderr
lazy from kinact.evaluation.clips import JobLog
lazy from kinact.evaluation.report.page import Chart, Page, Table
lazy from kinact.formats import Item

MIN_PARALLEL_BYTES = 40e6  # below this, starting worker processes takes longer than reading the files

DatasetArgument = Annotated[
    Path,
    typer.Argument(
        metavar="DATASET",
        help="A published dataset, or a directory with a labels.csv or with a subdirectory per class.",
    ),
]
RecipeOption = Annotated[
    str, typer.Option("--recipe", metavar="RECIPE", help="kinact, covp3dj, cov3dj or shape-pca.")
]
ReportOption = Annotated[
    Path | None,
    typer.Option("--report", metavar="DIR", help="Write DIR/index.html, a page with the details."),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the results as one JSON object.")]
JobsOption = Annotated[
    int | None,
    typer.Option(
        "--jobs", metavar="N", min=1, max=256, help="Workers. Default: one per core, for large inputs."
    ),
]


def configure_workers(jobs: int | None, items: Iterable[Item]) -> AbstractContextManager[object]:
    """Return the joblib configuration for `jobs` workers or, if it is None, for the size of `items`."""
    if jobs is None:
        byte_count = sum(path.stat().st_size for path in {item.path for item in items} if path.is_file())
        jobs = -1 if byte_count > MIN_PARALLEL_BYTES else 1
    configuration: AbstractContextManager[object] = parallel_config(n_jobs=jobs)
    return configuration


def print_log(log: JobLog) -> None:
    """Print the notes and the skipped items of `log` on standard error."""
    for note in log.notes:
        print_stderr(note)
    for name, reason in log.skipped:
        print_stderr(f"Skipped {name}: {reason}")


def print_page(page: Page) -> None:
    """Print the tables of `page`, and its headline figures last, so that they do not scroll away."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 120
    for section in page.sections:
        table = section.to_table() if isinstance(section, Chart) else section
        if isinstance(table, Table):
            grid = rich_table.Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            for index, name in enumerate(table.header):
                is_text = index < table.text_column_count
                grid.add_column(name, justify="left" if is_text else "right", overflow="fold")
            for row in table.rows:
                grid.add_row(*row)
            console.print(table.title, style="bold")
            console.print(grid)
            console.print(f"{table.note}\n" if table.note else "")
    console.print(f"{page.title}. {page.subtitle}")
    if page.headlines:
        console.print("   ".join(f"{name}: {value}" for name, value in page.headlines.items()), style="bold")
