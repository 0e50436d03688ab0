"""CSV files as people save them, and as spreadsheets open them."""
