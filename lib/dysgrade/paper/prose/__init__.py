"""The paper's sentences. The results choose each claim, and supply each number."""
