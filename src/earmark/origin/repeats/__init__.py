"""Passages that occur twice, sample for sample."""
