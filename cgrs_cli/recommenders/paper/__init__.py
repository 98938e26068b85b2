"""The methods of the paper: mining, the virtual user, `grs` and `cgrs`."""
