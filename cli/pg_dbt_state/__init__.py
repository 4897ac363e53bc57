"""The command of the dbt_state extension. It runs dbt and moves files; each verdict is the extension's."""

__version__ = "0.3.0"
