"""Questions that are counted when they are asked: for the server, the digest and Python."""
