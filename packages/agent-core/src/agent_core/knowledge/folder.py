"""Which files of a folder may be served."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import ConfigError

MAX_ENTRIES = 100_000
_LITTER = {"thumbs.db", "desktop.ini", "__pycache__", "__macosx"}


@dataclass(frozen=True, kw_only=True)
class Listing:
    """Both are keyed by the path within the folder, with forward slashes."""

    stamps: dict[str, str] = field(default_factory=dict[str, str])
    problems: dict[str, str] = field(default_factory=dict[str, str])


def list_folder(root: Path) -> Listing:
    """List the visible files under `root`, a resolved path."""
    listing = Listing()
    pending = [("", root)]
    entered = {root}
    count = 0
    while pending:
        prefix, folder = pending.pop()
        try:
            with os.scandir(folder) as found:
                entries = [entry for entry in found if not _hidden(entry.name)]
        except OSError as error:
            if not prefix:
                raise ConfigError(f"The folder of documents {root} cannot be opened: {error.strerror}.") from None
            listing.problems[prefix] = describe_os_error(error)
            continue
        if (count := count + len(entries)) > MAX_ENTRIES:
            raise ConfigError(f"{root} holds more than {MAX_ENTRIES:,} files. Name a smaller folder of documents.")
        for entry in entries:
            name = prefix + entry.name
            try:
                if inner := _visit(entry, name, root, listing):
                    pending += [] if inner in entered else [(f"{name}/", inner)]
                    entered.add(inner)
            except OSError as error:
                listing.problems[name] = describe_os_error(error)
    return listing


def stamp(status: os.stat_result) -> str:
    # The change time moves even when a copy keeps the old size and modification time.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def describe_os_error(error: OSError) -> str:
    return f"It cannot be opened: {error.strerror or type(error).__name__}."


def _visit(entry: os.DirEntry[str], name: str, root: Path, listing: Listing) -> Path | None:
    """Note a file or a problem, or return a folder to enter."""
    if not name.isascii() and name != (readable := name.encode(errors="replace").decode()):
        listing.problems[readable] = "Its name is not UTF-8. Rename it."
        return None
    # On Windows `entry.stat()` gives the folder's copy, which lags behind an open or hard-linked file.
    status = os.stat(entry.path)  # noqa: PTH116 (a Path for each file would slow the check)
    if os.name == "nt" and getattr(status, "st_file_attributes", 0) & stat.FILE_ATTRIBUTE_HIDDEN:
        return None
    # Folders are resolved too, because Windows' junctions do not count as links.
    if entry.is_symlink() or entry.is_dir():
        target = Path(entry.path).resolve()
        inside = target.relative_to(root).parts if target.is_relative_to(root) else None
        # Kubernetes mounts files as links into a folder whose name starts with two dots.
        mounted = bool(inside) and inside[0].startswith("..")
        if inside is None or any(map(_hidden, inside[mounted:])):
            listing.problems[name] = "It links to a hidden file or out of the folder. Copy it in to serve it."
            return None
        if entry.is_symlink() and not mounted:
            return None  # It is served under its real name.
        if entry.is_dir():
            return target
    if stat.S_ISREG(status.st_mode):
        listing.stamps[name] = stamp(status)
    else:
        listing.problems[name] = "It is not a regular file."
    return None


def _hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER
