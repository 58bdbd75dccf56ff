"""The ways of measuring and scoring a take."""
