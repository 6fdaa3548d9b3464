"""What the clients do. Each task is a function of a client, and `mixes` says who does which."""
