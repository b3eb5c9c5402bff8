"""`footfall digest`: one day against the same weekday before, what changed, and any trouble."""
