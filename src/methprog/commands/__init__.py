"""One module per subcommand, each with `run_command(options)`, and the helpers that they share."""
