"""`gambol import` and `gambol inspect`: from a downloaded model to files that a game can ship."""
