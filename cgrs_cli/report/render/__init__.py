"""One renderer a format. Each escapes all text: nothing upstream holds markup."""
