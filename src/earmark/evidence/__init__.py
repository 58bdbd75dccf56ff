"""From scores to likelihood ratios, and measures of how good those are."""
