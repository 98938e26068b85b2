"""`cgrs report`: results folders -> studies -> verdicts, tables and charts -> files."""
