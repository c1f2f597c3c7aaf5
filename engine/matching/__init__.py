"""Motion matching's database: what is measured in each frame of some clips, and the search for the nearest frame."""
