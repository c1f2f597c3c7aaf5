"""The command line, previews, the viewer and renderer adapters."""
