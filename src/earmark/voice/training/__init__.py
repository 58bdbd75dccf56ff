"""Models made from a user's own recordings, and their error rates."""
