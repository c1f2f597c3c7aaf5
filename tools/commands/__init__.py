"""One module for each command of `gambol`.

A module's function `command` is registered under the module's name, less a trailing underscore. Its docstring is the
help and ends with an example. Every module is imported on every run, so extras are imported inside `command`.
"""
