"""What holds a log's records: JSON text, CSV, Parquet, SQLite or a DataFrame.

A source knows how records are stored, and a reader knows what they mean.
"""
