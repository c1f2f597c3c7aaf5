"""What the command line can tell about a controller without running it."""
