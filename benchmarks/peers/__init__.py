"""Other runtimes, playing the standard character."""
