"""A manifest of public recordings, and finding each speaker's files in clones of them."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from livevc.errors import LivevcError


@dataclass(frozen=True)
class Source:
    repository: str
    commit: str
    files: str
    speaker: str
    credit: str
    without: str = ""

    def speakers(self, clones: Path) -> dict[str, tuple[Path, ...]]:
        folder = clones / self.repository.partition("/")[2]
        found: dict[str, tuple[Path, ...]] = {}
        for path in sorted(folder.glob(self.files)):
            if not (self.without and re.search(self.without, path.name)):
                match = re.search(self.speaker, path.as_posix())
                name = match[1] if match and match.groups() else self.speaker
                found[name] = (*found.get(name, ()), path)
        if not found:
            raise LivevcError(
                f"{folder} holds no {self.files}; clone {self.repository} from GitHub there, "
                f"and check out {self.commit}."
            )
        return found


def read_manifest(path: Path) -> list[Source]:
    with path.open("rb") as file:
        return [Source(**source) for source in tomllib.load(file)["source"]]
