"""A module for each kind of value, with its word lists in a YAML file of the same name."""
