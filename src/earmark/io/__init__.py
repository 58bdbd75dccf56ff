"""Files in and out: the only code that opens a user's file."""
