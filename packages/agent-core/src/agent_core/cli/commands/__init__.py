"""One module a command. Each exports a click `command`, and defers heavy imports, since `--help` loads them all."""
