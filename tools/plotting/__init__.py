"""Pictures of curves, easings and clips, for `gambol plot`."""
