"""Real servers on loopback, for the tests and for trying a job out."""
