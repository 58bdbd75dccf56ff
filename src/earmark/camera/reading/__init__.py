"""From text as people write it to canonical values."""
