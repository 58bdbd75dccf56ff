"""From observed values and a catalogue to probabilities, and to what explains them."""
