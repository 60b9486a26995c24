"""The body of each workflow rule: it reads files, calls the library and writes files."""
