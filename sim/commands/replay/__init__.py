"""`replay`: explain the bill in some logs, and try other strategies on them."""
