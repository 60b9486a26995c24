"""The CpG index, call formats, the store and the screen."""
