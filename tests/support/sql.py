"""Reaches into a workspace's database, whichever it is."""

import sqlite3
from contextlib import closing


def sql(cli, statement, *values):
    if url := cli.environment.get("STEPWELL_DATABASE_URL"):
        import psycopg

        with psycopg.connect(url, autocommit=True) as database:
            cursor = database.execute(statement.replace("%", "%%").replace("?", "%s"), values)
            return cursor.fetchall() if cursor.description else []
    with closing(sqlite3.connect(cli.folder / ".stepwell/stepwell.db", isolation_level=None)) as database:
        return database.execute(statement, values).fetchall()
