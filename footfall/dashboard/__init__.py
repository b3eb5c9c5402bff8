"""The dashboard: one page, answered by the data inside it or by `footfall serve`."""
