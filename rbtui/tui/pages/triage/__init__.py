"""People's verdicts, and the questions that ask for them."""
