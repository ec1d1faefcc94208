"""Word errors of streamed speech in each condition; character errors for other languages.

python -m benchmarks.words CORPUS CLONES [--voice V] [--judge MODEL] [--only CONDITION ...]

Without a voice, the speech is judged as it is.
"""

import argparse
import re
from pathlib import Path

import jiwer
import torch
import transformers

import livevc
from benchmarks.conditions import CONDITIONS, LANGUAGES, converted, people
from livevc.constants import ANALYSIS_RATE, LAGS
from livevc.evaluation.quality.judges import Recogniser

MULTILINGUAL = "openai/whisper-small"
MOST_TOKENS_A_SECOND = 10  # Whisper can repeat itself without end


class Whisper:
    def __init__(self, name, language):
        transformers.logging.set_verbosity_error()
        self.processor = transformers.WhisperProcessor.from_pretrained(name)
        self.model = transformers.WhisperForConditionalGeneration.from_pretrained(name).eval()
        self.language = language

    def transcribe(self, samples):
        inputs = self.processor(samples, sampling_rate=ANALYSIS_RATE, return_tensors="pt")
        most = 5 + MOST_TOKENS_A_SECOND * len(samples) // ANALYSIS_RATE
        with torch.inference_mode():
            tokens = self.model.generate(**inputs, language=self.language, max_new_tokens=most)
        return self.processor.batch_decode(tokens, skip_special_tokens=True)[0]


def plain(text):
    return " ".join(re.sub(r"[^\w\s']", " ", text.lower()).split())


def errors(judge, sentences, texts, by_character=False):
    """In per cent."""
    heard, texts = [plain(judge.transcribe(each)) for each in sentences], list(map(plain, texts))
    if by_character:
        heard, texts = ([each.replace(" ", "") for each in side] for side in (heard, texts))
    return 100 * (jiwer.cer if by_character else jiwer.wer)(texts, heard)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--voice")
    parser.add_argument("--delay", choices=LAGS, default="default")
    parser.add_argument("--no-adapt", action="store_true")
    parser.add_argument("--judge", help="a Whisper model for English, in place of wav2vec2")
    parser.add_argument("--only", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    arguments = parser.parse_args()
    voice = arguments.voice and livevc.load_voice(arguments.voice)
    english = Whisper(arguments.judge, "english") if arguments.judge else Recogniser()
    for condition in arguments.only:
        judge = Whisper(MULTILINGUAL, condition) if condition in LANGUAGES else english
        sentences, texts = [], []
        for person in people(condition, arguments.corpus, arguments.clones):
            options = {"adapt": not arguments.no_adapt, "delay": arguments.delay}
            sentences += converted(person, voice, **options) if voice else person.sentences
            texts += person.texts
        rate = errors(judge, sentences, texts, condition in LANGUAGES)
        print(f"{condition}: {rate:.1f}% of {len(texts)} sentences", flush=True)


if __name__ == "__main__":
    main()
