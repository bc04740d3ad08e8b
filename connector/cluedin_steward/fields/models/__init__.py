"""Text models, whose labels or embeddings become a field's values."""
