"""The command line. Heavy imports are lazy, so that every job starts quickly."""
