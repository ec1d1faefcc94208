"""Listing the files in a folder and below it, through links too."""

import os
from collections import defaultdict, deque
from dataclasses import dataclass, field
from pathlib import Path

from livevc.storage import real_path

MOST_NAMED = 3  # of the entries that were passed over for one reason


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    # The other files and folders, by the reason why.
    passed_over: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))

    def describe_passed_over(self) -> str:
        """Empty if nothing was."""
        parts = []
        for reason, paths in self.passed_over.items():
            names = [path.name for path in paths[:MOST_NAMED]] + ["..."] * (len(paths) > MOST_NAMED)
            parts.append(f"{len(paths)} {reason} ({', '.join(names)})")
        total = sum(map(len, self.passed_over.values()))
        return f"Passed over {total}: {'; '.join(parts)}." if total else ""


def list_folder(root: Path, outputs: Path | None = None) -> Listing:
    """Sorted. Each folder is listed once, so links cannot loop, and `outputs` is left out."""
    listing = Listing()
    # A link that leads up out of the folder would bring in all that lies beside it.
    seen = set(real_path(root).parents)
    outputs = real_path(outputs) if outputs and real_path(outputs) not in seen else None
    waiting = deque([root])
    while waiting:
        folder = waiting.popleft()
        real = real_path(folder)
        if outputs and real.is_relative_to(outputs):
            listing.passed_over["holding the output"].append(folder)
            continue
        if real in seen:
            listing.passed_over["linking back"].append(folder)
            continue
        seen.add(real)
        try:
            paths = sorted(folder.iterdir())
        except OSError:
            listing.passed_over["that cannot be opened"].append(folder)
            continue
        for path in paths:
            if path.name.startswith("."):
                listing.passed_over["hidden"].append(path)
            elif not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where it may not look)
                listing.files.append(path)
            elif path.is_symlink():
                waiting.append(path)  # last, so that a folder is listed under its own name
            else:
                waiting.appendleft(path)
    listing.files.sort()
    return listing
