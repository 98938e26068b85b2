"""Tables and charts as plain data, which know nothing of the formats that show them."""
