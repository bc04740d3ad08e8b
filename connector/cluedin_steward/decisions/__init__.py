"""The stewards' verdicts and the file that keeps them."""
