"""Values exactly as they are written."""

from cluedin_steward.kinds.comparing.levels import Topic
from cluedin_steward.kinds.kind import Kind

KIND = Kind(topic_as_subject=Topic.THING)
