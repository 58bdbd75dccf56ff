"""Findings as text for a terminal and as self-contained HTML."""
