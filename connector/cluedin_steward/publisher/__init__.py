"""Writes results out: labels and merges to CluedIn, and the output folder with its reports."""
