"""The verbs whose file and git work runs where the checkout is."""
