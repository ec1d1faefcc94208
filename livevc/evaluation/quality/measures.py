"""The four measures, overall and for each recording, and what each compares the speech with."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np

from livevc.errors import LivevcError
from livevc.evaluation.mcd import mcd_between
from livevc.evaluation.quality.judges import OpinionPredictor, Recogniser, SpeakerEncoder
from livevc.evaluation.quality.speech import read_for_judging
from livevc.progress import Progress, in_parallel, track

# Samples at 16 kHz, by the recording that they are, or were converted from.
Speech: TypeAlias = Mapping[Path, np.ndarray]
TARGET_RECORDINGS = 20  # the first of the target's, which stand for their voice


class Score(NamedTuple):
    overall: float | None
    each: Sequence[float | None]  # word errors are None where the reference has no words


def read_transcripts(path: Path) -> dict[str, str]:
    """Each line is a recording's name without its suffix, a tab or a space, and its words."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError as error:
        raise LivevcError(f"{path} is not UTF-8 text; save it as that.") from error
    rows = (line.partition("\t" if "\t" in line else " ") for line in lines)
    return {name: words for name, _, words in rows}


@dataclass(frozen=True)
class References:
    """Recordings pair up by their names, without folder or suffix."""

    targets: Mapping[str, Path]  # the target speaker's own recordings
    transcripts: Mapping[str, str] | None
    has_originals: bool  # whether the paths of the speech are its unconverted recordings

    def _unpaired(self, paths: Sequence[Path]) -> list[Path]:
        return [path for path in paths if path.stem not in self.targets]

    def lacking(self, measure: str, paths: Sequence[Path]) -> str:
        """What must be added before the measure can be taken. Empty if nothing."""
        unpaired = self._unpaired(paths)
        pair = f"a recording called {unpaired[0].stem} in --target" if unpaired else ""
        if measure == "wer" and self.transcripts is not None:
            unwritten = [path.stem for path in paths if path.stem not in self.transcripts]
            return f"a line for {unwritten[0]} in --transcripts" if unwritten else ""
        if measure == "wer" and pair and not self.has_originals:
            return f"--transcripts, or {pair}"
        if measure == "similarity" and not self.targets:
            return "--target"
        return pair if measure == "mcd" else ""

    def words_from(self, paths: Sequence[Path]) -> str:
        """Where the right words come from: "transcripts", "target" or "originals"."""
        if self.transcripts is not None:
            return "transcripts"
        return "originals" if self._unpaired(paths) else "target"


def _spoken_words(text: str) -> str:
    """As the recogniser writes them: in capitals, with no punctuation but apostrophes in words."""
    text = text.upper().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return " ".join(re.findall(r"\w+(?:'\w+)*", text))


def _percent(errors: int, words: int) -> float | None:
    return 100 * errors / words if words else None


def word_errors(speech: Speech, references: References, progress: Progress, _jobs: int) -> Score:
    """In percent. Overall, every word counts alike."""
    import jiwer

    recogniser = Recogniser()
    reading = cache(lambda path: recogniser.transcribe(read_for_judging(path)))
    uses_target = references.words_from(list(speech)) == "target"
    errors, words = [], []
    for path in track(progress, "Recognising words", list(speech)):
        if references.transcripts is not None:
            right = references.transcripts[path.stem]
        else:
            right = reading(references.targets[path.stem] if uses_target else path)
        heard = recogniser.transcribe(speech[path])
        edits = jiwer.process_words(_spoken_words(right), _spoken_words(heard))
        errors.append(edits.substitutions + edits.deletions + edits.insertions)
        words.append(edits.substitutions + edits.deletions + edits.hits)
    return Score(_percent(sum(errors), sum(words)), list(map(_percent, errors, words)))


def similarity(speech: Speech, references: References, progress: Progress, _jobs: int) -> Score:
    encoder = SpeakerEncoder()
    target_paths = list(references.targets.values())[:TARGET_RECORDINGS]
    target = encoder.embed(map(read_for_judging, target_paths))
    recordings = track(progress, "Comparing voices", list(speech.values()))
    cosines = [float(encoder.embed([samples]) @ target) for samples in recordings]
    return Score(float(np.mean(cosines)), cosines)


def naturalness(speech: Speech, _references: References, progress: Progress, _jobs: int) -> Score:
    """The model wants more than a sentence, so the overall score is of the joined speech."""
    predictor = OpinionPredictor()
    recordings = list(speech.values())
    each = [predictor.predict([one]) for one in track(progress, "Judging naturalness", recordings)]
    return Score(predictor.predict(recordings), each)


def _mcd_to_target(pair: tuple[np.ndarray, Path]) -> float:
    return mcd_between(*pair)


def mcd(speech: Speech, references: References, progress: Progress, jobs: int) -> Score:
    pairs = [(speech[path], references.targets[path.stem].absolute()) for path in speech]
    decibels = in_parallel(_mcd_to_target, pairs, jobs, progress, "Measuring MCD")
    return Score(float(np.mean(decibels)), decibels)


MEASURES: dict[str, Callable[[Speech, References, Progress, int], Score]] = {
    "wer": word_errors,
    "similarity": similarity,
    "naturalness": naturalness,
    "mcd": mcd,
}
