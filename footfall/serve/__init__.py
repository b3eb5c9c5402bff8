"""`footfall serve`: the dashboard and its API, answered by the query model."""
