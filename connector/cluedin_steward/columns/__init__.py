"""Tables as Arrow columns of text, and the operations on whole columns that every stage uses."""
