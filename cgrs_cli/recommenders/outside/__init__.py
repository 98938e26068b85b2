"""Models from elsewhere: plug-ins, and scores that another program made."""
