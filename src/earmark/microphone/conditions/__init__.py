"""What a recording has been through, and whether the references cover it."""
