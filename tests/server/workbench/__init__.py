"""The workbench, through its HTTP interface and in Chromium."""
