"""One module per command, each with a `register(app)`.

These modules import the library inside their functions, so that `--help` starts at once.
"""
