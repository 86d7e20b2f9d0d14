"""`ctxsim explore`: the other commands' answers on a live page. It computes nothing of its own."""
