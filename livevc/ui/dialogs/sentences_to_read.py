"""Sentences to read for a new voice: about a minute, with all the sounds of English."""

SENTENCES = (
    "The ferry leaves at six, so pack your boots and a warm yellow jacket.",
    "Would you rather have fresh peaches, or a thick slice of ginger cake?",
    "My neighbour's boy found a huge toad behind the garage on Thursday.",
    "We usually measure the flour twice, then choose a much bigger bowl.",
    "How strange! Nobody heard the thunder, though it shook every window.",
    "She enjoys long walks through the village when the autumn air is cool.",
    "Please bring five oranges, some good cheese and a jar of plum jam.",
    "A lazy breeze pushed the small boat out towards the edge of the bay.",
    "Why does the old clock in the hall always chime just before noon?",
    "They were singing and laughing all the way up the narrow mountain path.",
    "I think the purple scarf is yours, but these gloves belong to Joyce.",
    "Watch your step near the bridge, because the wood is very smooth.",
    "After the show, we sat outside and counted nearly a thousand stars.",
    "That is quite enough reading for today. Now, how do I sound?",
)
