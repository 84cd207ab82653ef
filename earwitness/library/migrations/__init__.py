"""Alembic's scripts. Each brings a library from one version of the tables to the next."""
