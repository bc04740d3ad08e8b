"""Groups -> labels in CluedIn: a property that holds the group's id, and a tag."""

from cluedin_steward.publisher.labels.label_plan import Plan, read_labels
from cluedin_steward.publisher.labels.publication import plan_labels, publish, retract
from cluedin_steward.publisher.labels.write_back import apply_plan, check_label_key

__all__ = ["Plan", "apply_plan", "check_label_key", "plan_labels", "publish", "read_labels", "retract"]
