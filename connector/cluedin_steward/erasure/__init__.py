"""Erases records from everything that the product stores."""
