"""Values exactly as they are written."""

from cluedin_steward.kinds.comparing.topics import Topic
from cluedin_steward.kinds.kind import Kind

KIND = Kind(
    topic_as_subject=Topic.THING,
)
