"""A fitted rule, handed over: as a JSON file, as an equation, and as a workbook that scores."""
