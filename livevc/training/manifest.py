"""A manifest of public recordings, and finding each speaker's files in clones of them."""

import csv
import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from livevc.errors import LivevcError

SPEAKER_ID_LENGTH = 12


@dataclass(frozen=True)
class Source:
    """models/corpus.toml explains the fields."""

    repository: str
    commit: str
    files: str
    credit: str
    speaker: str = r"([^/]+)\.\w+$"
    tables: str = ""
    listed_in: str = ""
    without: str = ""
    use: str = "speech"
    weight: float = 1.0
    few_sentences: bool = False

    def _named_speakers(self, folder: Path) -> dict[str, str]:
        """By the file's name, from Common Voice's tables."""
        names = {}
        for table in sorted(folder.glob(self.tables)) if self.tables else ():
            with table.open(encoding="utf-8") as file:
                for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                    names[row["path"]] = f"{row['locale']}-{row['client_id'][:SPEAKER_ID_LENGTH]}"
        return names

    def speakers(self, clones: Path) -> dict[str, tuple[Path, ...]]:
        folder = clones / self.repository.partition("/")[2]
        paths = sorted(folder.glob(self.files))
        if not paths:
            raise LivevcError(
                f"{folder} holds no {self.files}; clone {self.repository} from GitHub there, "
                f"and check out {self.commit}."
            )
        if self.listed_in:
            listed = set((folder / self.listed_in).read_text("utf-8").split())
            paths = [path for path in paths if path.relative_to(folder).as_posix() in listed]
        named = self._named_speakers(folder)
        found = defaultdict(list)
        for path in paths:
            match = re.search(self.speaker, path.as_posix())
            name = named.get(path.name, match[1] if match and match.groups() else self.speaker)
            if not (self.without and re.search(self.without, f"{name}/{path.name}")):
                found[name].append(path)
        return {name: tuple(files) for name, files in found.items()}


def read_manifest(path: Path) -> list[Source]:
    with path.open("rb") as file:
        return [Source(**source) for source in tomllib.load(file)["source"]]
