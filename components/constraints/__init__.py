"""The constraints that an IK component takes, one a file."""
