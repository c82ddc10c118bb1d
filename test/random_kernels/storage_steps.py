"""Steps on the dtypes that tile IR only moves, casts and reduces."""

from random_kernels import vector_steps
from random_kernels.program import FLOAT8, FLOATS, NUMBERS, UNSIGNED

MOVES = ["reshaped", "transposed", "broadcast", "sliced", "windowed"]


def converted(b, x, to):
    source = b.type(x).dtype
    rounds = source == "f32" or (to == "f32" and source in UNSIGNED[2:])
    mode = b.choice(["rint", "round", "floor", "ceil", "trunc"]) if rounds else "default"
    return b.emit("asctile.cast", b.like(x, dtype=to), x, mode=mode)


def stored(b, dtype):
    """Loaded, or cast from within its range."""
    if b.chance(0.5):
        return b.load(dtype, b.shape())
    x = b.tile()
    if b.type(x).dtype in FLOATS:
        x = b.clamp(x, 255)
        x = b.with_number("maxs", x, 0) if dtype in UNSIGNED else x
    elif dtype in FLOAT8:
        x = b.clamp(x, 100)
    return converted(b, x, dtype)


def storage(b):
    """A tile is rearranged and maybe reduced, and then stored and cast."""
    dtype = b.choice(UNSIGNED + FLOAT8)
    x = stored(b, dtype)
    for _ in range(b.between(0, 2)):
        x = getattr(vector_steps, b.choice(MOVES))(b, x)
    if dtype in UNSIGNED and b.chance(0.4):
        shape, kind = b.type(x).shape, b.choice(["max", "min", "sum"])
        type_ = b.like(x, shape=(*shape[:-1], 1))
        x = b.emit("asctile.reduce", type_, x, kind=kind, dims=[len(shape) - 1])
    b.observe(x)
    others = [*NUMBERS[:4], *UNSIGNED, "bf16", "f32"] if dtype in UNSIGNED else FLOATS
    b.observe(converted(b, x, b.choice(others)))
