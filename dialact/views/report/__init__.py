"""The report as people see it: in the terminal, as a page, as figures and as tables."""
