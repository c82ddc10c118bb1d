"""The functions of the kernel language. Each checks its operands in the user's terms."""
