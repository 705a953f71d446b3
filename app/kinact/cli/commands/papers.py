"""`kinact papers`: both papers' experiments, beside their published figures."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kinact.cli import pages
from kinact.cli.read_options import add_read_options
from kinact.errors import KinactError
from kinact.utils.console import print_stderr, show_progress
lazy from kinact.evaluation.clips import JobLog
lazy from kinact.evaluation.papers import TITLES, build_descriptor_size_table, run_experiments
lazy from kinact.evaluation.protocols import get_dataset_kind
lazy from kinact.evaluation.report.builders import add_log
lazy from kinact.evaluation.report.page import Page, Section, prepare_report_path
lazy from kinact.formats import Dataset, read_dataset

SOURCES = (
    "CovP3DJ (El-Ghaish, Shoukry and Hussein, 2018) and shape PCA (Körner, Haase and Denzler, 2012), "
    "measured again beside the published figures."
)


@add_read_options
def papers(
    directories: Annotated[
        list[Path],
        typer.Argument(metavar="DIRECTORY...", help="Datasets, or a directory that holds several."),
    ],
    report: pages.ReportOption = None,
    jobs: pages.JobsOption = None,
    *,
    read_options: dict[str, Any],
) -> None:
    """Rebuild the two papers' tables and curves.

    It uses whichever it finds of MSR-Action3D, UTKinect, Florence3D, MSRC-12, NTU RGB+D and CMU's trials
    (with a labels.csv). MSRC-12 and NTU take minutes. The curves are drawn in the report.
    """
    log = JobLog()
    datasets = [dataset for path in directories for dataset in _find_datasets(path, read_options, log)]
    datasets.sort(key=lambda dataset: list(TITLES).index(get_dataset_kind(dataset)))
    path = None if report is None else prepare_report_path(report)
    sections: list[Section] = [build_descriptor_size_table()]
    for dataset in datasets:
        with (
            pages.configure_workers(jobs, dataset.items),
            show_progress(TITLES[get_dataset_kind(dataset)]) as report_progress,
        ):
            sections += run_experiments(dataset, log, report_progress)
    kinds = {"ntu120", *map(get_dataset_kind, datasets)}  # the papers predate NTU RGB+D 120
    missing = [title for kind, title in TITLES.items() if kind not in kinds]
    subtitle = f"{SOURCES} Not found, so not measured: {', '.join(missing)}." if missing else SOURCES
    page = Page("Both papers", subtitle, sections=sections)
    pages.print_log(log)
    pages.print_page(page)
    if path is not None:
        add_log(page, log).write(path)
        print_stderr(f"Wrote {path}")


def _find_datasets(directory: Path, read_options: dict[str, Any], log: JobLog) -> list[Dataset]:
    """Return `directory` as a dataset of the papers, or else those of its subdirectories that are."""
    try:
        return [_read_paper_dataset(directory, read_options)]
    except KinactError as error:
        cause = error
    datasets = []
    for child in sorted(filter(Path.is_dir, directory.iterdir())) if directory.is_dir() else ():
        try:
            datasets.append(_read_paper_dataset(child, read_options))
        except KinactError as error:
            log.skipped.append((child.name, str(error)))
    if not datasets:
        raise KinactError(f"{cause} Give the directory of one of: {', '.join(TITLES.values())}.")
    return datasets


def _read_paper_dataset(directory: Path, read_options: dict[str, Any]) -> Dataset:
    dataset = read_dataset(directory, **read_options)
    if not dataset.labels or get_dataset_kind(dataset) not in TITLES:
        raise KinactError(f"{directory} holds no dataset that the papers used.")
    return dataset
