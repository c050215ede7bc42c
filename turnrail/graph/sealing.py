"""Turning a recording into a bundle that is redacted and still replays."""

from collections.abc import Iterable

from turnrail.core.recording import Recording
from turnrail.core.redaction import Redactor
from turnrail.graph.playback import play
from turnrail.trace.bundle import Bundle


async def seal(recording: Recording, secrets: Iterable[str] = ()) -> Bundle:
    redactor = Redactor(secrets)
    plain = recording.model_dump(mode="json")
    redactor.learn(plain)
    masked = Recording.model_validate(redactor.value(plain))
    digests = (await play(masked)).digests
    if digests:
        # Only what masking changed is pinned. What differs without masking is a true difference.
        for key in (await play(recording)).digests:
            digests.pop(key, None)
    return Bundle(recording=masked, pins=digests)
