"""Rules: every pair of records that a rule admits, found through indexes that lose none."""
