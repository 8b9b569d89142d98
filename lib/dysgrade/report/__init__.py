"""Tables, figures, the paper and the HTML report, all from result tables."""
