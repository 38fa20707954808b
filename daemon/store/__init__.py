"""The reporter's SQLite file: counts, rates over time, and the turns worth reading."""
