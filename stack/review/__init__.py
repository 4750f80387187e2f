"""From a sketch to a review."""
