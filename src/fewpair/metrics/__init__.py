"""How good an output is: `reported` for figures that users see, `overlap` for the inner loop of tuning."""
