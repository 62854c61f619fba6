"""What an analyst asks of a whole file of answers: its themes, its shares and its new subjects."""
