"""The paper's tables, figures and prose, from result files alone."""
