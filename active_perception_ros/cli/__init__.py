"""The `active-perception` command: one file a subcommand."""
