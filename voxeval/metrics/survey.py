"""What kind of conversation a recording is, to help pick an evaluation set."""

from typing import Any

import numpy as np

from voxeval.metrics.core.overlay import Overlay
from voxeval.model.recording import Pair, Recording


def survey(recording: Recording) -> dict[str, Any]:
    end = float(recording.ends.max(initial=0))
    named = recording.as_reference()
    overlay = Overlay([Pair(named, Recording.from_turns(named.id))])
    speakers = overlay.reference.active
    speech, overlap = (float(overlay.total(overlay.region, speakers > n)[0]) for n in (0, 1))
    return {
        "session_id": recording.id,
        "speakers": len(named.speakers),
        "speaker_changes": int(np.count_nonzero(np.diff(overlay.reference.speaker))),
        "minutes": end / 60,
        "segments": len(named.starts),
        "unscored_segments": len(named.unscored),
        "overlap_share": overlap / speech if speech else None,
    }
