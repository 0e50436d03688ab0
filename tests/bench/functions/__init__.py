"""What the suite `functions` calls, by the kind of size that a call's cost depends on."""
