"""Other people at the microphone."""

import livevc
from livevc.dsp.resample import resample


def test_only_me_says_when_it_does_not_know_the_speaker_yet(user):
    window = user.open()
    user.click(window.adaptation.only_me)
    user.until(lambda: "half a minute" in user.message)
    assert not window.adaptation.only_me.isChecked()
    assert not user.state.settings.current.only_me


def test_someone_else_is_offered_a_profile_and_only_me_is_remembered(user, cedar, demo):
    converter = livevc.Converter(cedar, 16_000)
    converter.adapt_to([demo] * 3)
    converter.profile.save("Me")
    window = user.open()
    user.start()
    user.talk(resample(demo, 16_000 * 0.75, 16_000))
    user.until(lambda: "Someone else" in user.message)
    assert window.adaptation.words.text().endswith("someone else")
    user.click(window.adaptation.only_me)
    user.stop()
    assert user.open().adaptation.only_me.isChecked()
    assert livevc.load_profile("Me").seconds(cedar) < converter.profile.seconds(cedar) + 1
