"""Search before create: a saved index of known records, and the look-up of one new record in it."""
