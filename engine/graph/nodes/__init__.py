"""The nodes of a graph, one kind a file."""
