"""The `topolink` command."""
