"""Values exactly as they are written."""

from cluedin_steward.kinds.kind import Kind

KIND = Kind()
