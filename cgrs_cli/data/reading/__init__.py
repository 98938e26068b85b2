"""Reading tables as people, scripts and spreadsheets save them, or saying where they are wrong."""
