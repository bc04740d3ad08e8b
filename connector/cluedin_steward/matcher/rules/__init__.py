"""Rules: every pair of records that a rule admits, found through indexes that lose none."""

from cluedin_steward.matcher.rules.linking import explain_rules, find_links

__all__ = ["explain_rules", "find_links"]
