"""Recordings: a life, streamed to one file while it is lived, and read back as numpy arrays."""

from hebbsim.recording.reader import Life, Recording
from hebbsim.recording.recorder import Recorder
from hebbsim.recording.wrapper import Recorded

__all__ = ["Life", "Recorded", "Recorder", "Recording"]
