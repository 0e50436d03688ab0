"""Every function and view of the extension, as each kind of role."""
