"""The speech that the quality benchmarks hear: new speakers, in rooms and on calls."""

import csv
from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import oaconvolve

import livevc
from livevc.audio.files import find_recordings
from livevc.constants import ANALYSIS_RATE
from livevc.training.augmentation import opus, telephone
from livevc.training.speech import read_speech

NOISES = ("cafe", "city", "keyboard", "rain", "wind")
ROOMS, ROOM_SNR = ("booth", "lecture", "meeting", "office"), 15
LANGUAGES = {"german": "de", "french": "fr", "spanish": "es", "chinese": "zh-CN"}
COMMON_VOICE = "rsample-100-cv-corpus-6.1-2020-12-11"
SET_ASIDE_IDS = tuple("01234567")  # as models/corpus.toml has it
CLIPS_IN_A_LANGUAGE = 25
LEARNERS, LEARNERS_SENTENCES, OLDEST_CHILD = 10, 7, 12


@dataclass(frozen=True)
class Person:
    name: str
    heard_before: list  # recordings to adapt on; with none, each sentence starts cold
    sentences: list
    texts: list

    def through(self, change):
        return replace(
            self,
            heard_before=list(map(change, self.heard_before)),
            sentences=list(map(change, self.sentences)),
        )


def with_noise(corpus, name, snr):
    noise = read_speech(corpus / "noise" / f"{name}.flac")
    return lambda speech: (
        speech + np.resize(noise, len(speech)) * speech.std() / noise.std() * 10 ** (-snr / 20)
    )


def in_room(corpus, name):
    response = read_speech(corpus / "rooms" / f"{name}.flac")
    response = response[max(0, np.abs(response).argmax() - 8) :]
    return lambda speech: oaconvolve(speech, response / np.linalg.norm(response))[: len(speech)]


def noisy_room(corpus, number):
    reverberate = in_room(corpus, ROOMS[number % len(ROOMS)])
    add_noise = with_noise(corpus, NOISES[number % len(NOISES)], ROOM_SNR)
    return lambda speech: add_noise(reverberate(speech))


def _texts(path):
    return dict(line.split("\t") for line in path.read_text("utf-8").splitlines())


def _read(paths):
    return [read_speech(path) for path in paths]


def librispeech(corpus):
    root = corpus / "librispeech"
    texts = _texts(root / "test/transcripts.tsv")
    for folder in sorted((root / "test").glob("*/")):
        files, before = find_recordings(folder), find_recordings(root / "adapt" / folder.name)
        yield Person(folder.name, _read(before), _read(files), [texts[each.stem] for each in files])


def actors(corpus, with_profile):
    """Angry and fearful. A profile is made from the actor's neutral sentences."""
    root = corpus / "expressive/emotion"
    texts = _texts(root / "transcripts.tsv")
    for actor in sorted({path.stem[:4] for path in root.glob("angry/*")}):
        files = sorted([*root.glob(f"angry/{actor}*"), *root.glob(f"fearful/{actor}*")])
        before = sorted(root.glob(f"neutral/{actor}*")) if with_profile else []
        yield Person(actor, _read(before), _read(files), [texts[each.stem] for each in files])


def common_voice(clones, language):
    folder = clones / COMMON_VOICE / LANGUAGES[language]
    with (folder / "validated.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in [row for row in rows if row["client_id"].startswith(SET_ASIDE_IDS)][
        :CLIPS_IN_A_LANGUAGE
    ]:
        yield Person(row["path"], [], _read([folder / "clips" / row["path"]]), [row["sentence"]])


def learners(clones, children):
    """The first of speechocean762's test speakers, who are learning English."""
    root = clones / "speechocean762"
    texts, ages = _texts(root / "test/text"), _texts(root / "test/spk2age")
    chosen = [name for name in sorted(ages) if (int(ages[name]) <= OLDEST_CHILD) == children]
    for name in chosen[:LEARNERS]:
        files = sorted((root / f"WAVE/SPEAKER{name}").iterdir())
        before, files = files[:-LEARNERS_SENTENCES], files[-LEARNERS_SENTENCES:]
        yield Person(name, _read(before), _read(files), [texts[each.stem] for each in files])


def adapted(voice, recordings, **options):
    converter = livevc.Converter(voice, ANALYSIS_RATE, **options)
    converter.adapt_to(recordings)
    return converter


def streamed(voice, samples, **options):
    return livevc.convert(samples, ANALYSIS_RATE, voice, streaming=True, **options)


def converted(person, voice, **options):
    """The person's sentences, each streamed from the profile of what was heard before."""
    profile = adapted(voice, person.heard_before, **options).profile
    return [streamed(voice, each, profile=profile, **options) for each in person.sentences]


def people(condition, corpus, clones):
    if condition in LANGUAGES:
        return list(common_voice(clones, condition))
    if condition in ("children", "learners"):
        return list(learners(clones, condition == "children"))
    if condition.startswith("emotion"):
        return list(actors(corpus, condition == "emotion-known"))
    changes = {
        "clean": lambda _: np.copy,
        "room": lambda number: noisy_room(corpus, number),
        "telephone": lambda _: telephone,
        "opus": lambda _: lambda samples: opus(samples, 12_000),
    }
    return [each.through(changes[condition](at)) for at, each in enumerate(librispeech(corpus))]


CONDITIONS = (
    "clean",
    "room",
    "telephone",
    "opus",
    "emotion",
    "emotion-known",
    "children",
    "learners",
    *LANGUAGES,
)
