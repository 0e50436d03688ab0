"""What the page can ask for, a module a screen. Each function takes a job, and returns JSON."""
