"""`kinact convert`: any recording as Kinact's CSV."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kinact.cli.read_options import add_read_options
from kinact.errors import KinactError
from kinact.utils.console import print_stderr
lazy from kinact.formats import find_item, read, write_csv


@add_read_options
def convert(
    source: Annotated[Path, typer.Argument(metavar="IN", help="A recording in any format.")],
    target: Annotated[Path, typer.Argument(metavar="OUT.csv", help="A file that does not exist yet.")],
    *,
    read_options: dict[str, Any],
) -> None:
    """Write a recording as Kinact's CSV: seconds, metres and Kinect's axes. No file is ever overwritten."""
    source, target = source.expanduser(), target.expanduser()
    _check_target(source, target)
    recording = read(source, **find_item(source).options | read_options)
    _check_target(source, target)  # another process may have created it during the read
    write_csv(recording, target)
    for note in recording.notes:
        print_stderr(note)
    print_stderr(f"Wrote {target}: {len(recording):,} frames, {recording.duration:.1f} s.")


def _check_target(source: Path, target: Path) -> None:
    if target.is_dir():
        raise KinactError(
            f"{target} is a directory. Specify a file in it, such as {target / (source.stem + '.csv')}."
        )
    if target.exists() and source.exists() and target.samefile(source):
        raise KinactError(f"{target} is the input itself. Specify another output file.")
    if target.is_symlink() or (target.exists() and (target.stat().st_size or not target.is_file())):
        raise KinactError(f"{target} already exists. Specify a new file, or delete it first.")
    if target.suffix.lower() != ".csv" or target.name.lower() == "labels.csv":
        raise KinactError(f"{target.name} is not a valid output name. Use one such as take.csv.")
