"""The command of the dbt_state extension. It runs dbt and moves files; each judgement is the extension's."""

__version__ = "0.3.0"
