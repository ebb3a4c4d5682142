"""The daily user tags that need neither a model nor a stream."""
