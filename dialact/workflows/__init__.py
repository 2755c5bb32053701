"""Each command's steps in order, free of typer and rich."""
