"""Files to engine data and back."""
