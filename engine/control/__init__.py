"""State machines: their definitions, their tables and the kernel that steps them."""
