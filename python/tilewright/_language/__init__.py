"""The functions of the kernel language. Each checks its operands in the user's terms."""

# The value classes and the functions refer to each other; the classes must come first.
from . import values as values
