"""A private PostgreSQL with the extension, for a warehouse that lacks it. See README.md."""
