"""Reads records from CluedIn, a file or a user's frame into a flat frame of text."""
