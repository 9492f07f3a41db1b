"""One module a command. Each exports a click `command`, and imports anything heavy inside it: `--help` loads them all."""
