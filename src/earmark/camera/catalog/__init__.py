"""Catalogues of camera models, and the vocabulary of features that they are written in."""
