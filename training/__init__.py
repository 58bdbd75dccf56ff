"""The recipe for the shipped voice model. See README.md in this folder."""
