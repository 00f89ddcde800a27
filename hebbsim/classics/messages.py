"""Made-up short messages, for the perceptron to sort."""

import numpy as np

from hebbsim.classics.model import Array

JUNK = """
win a free prize now; claim your free cash today; urgent offer click to claim
you are a winner claim your prize; cheap loans click now; free offer just for you
click here to win cash; your prize is waiting click here; limited offer cheap watches
urgent your account needs cash; win big money today; free money no risk
claim this limited offer; cheap pills free delivery; you win a holiday click to claim
last chance to win; earn money from home now; urgent reply to claim your money
exclusive offer for our winner; get cash now no questions; click for a free holiday
cheap tickets limited time; a cash prize for you today; earn free money this week
urgent last chance offer; winner click the link; cheap deal ends today
your exclusive prize is here; reply now to win tickets; get your cheap loan offer
""".strip()
WANTED = """
are we meeting for lunch today; see you at the lab tomorrow; thanks for the notes
can you send the draft; the meeting is at noon; i am running late see you soon
lunch tomorrow at the cafe; thanks i will read the draft; are you free for lunch
the lecture notes are here; call me after the meeting; i left my keys at the lab
dinner at home tomorrow; can we move the lecture; thanks for dinner last night
i will send my notes soon; see you at dinner; is the draft ready now
we are late for the train; can i call you tomorrow; the lab is closed this week
i have the tickets for tonight; meeting moved to tomorrow; thanks see you soon
can you bring the keys; i am home now call me; we can read it at lunch
my train is late; send me the lecture time; thanks for your reply
""".strip()


def bags_of_words() -> tuple[Array, Array, Array]:
    """Which words each message has, whether it is junk, and the words."""
    junk, wanted = (text.replace("\n", ";").split(";") for text in (JUNK, WANTED))
    messages = [message.split() for message in junk + wanted]
    words = np.unique(np.concatenate(messages))
    bags = np.array([np.isin(words, message) for message in messages])
    return bags, np.arange(len(messages)) < len(junk), words
