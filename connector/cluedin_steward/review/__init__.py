"""The review page, and the saving of what it teaches into a job file."""
