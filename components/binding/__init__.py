"""From property paths to accessors, and selectors."""
