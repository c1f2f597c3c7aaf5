"""Property animation: one playhead and one track evaluator, under curves, timelines, springs and tweens."""
