"""Speed and accuracy, each beside a peer in the same run. `make bench` runs them."""
