"""What the scripts behind `make docs` share."""
