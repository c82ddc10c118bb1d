"""Every tensor op of a Llama-style model.

An activation has one row for each token. Arrays hold the model's dtype, and sums are float32.
No kernel names a memory, a core or a flag, and a tile may be as large as it likes: the compiler
splits what does not fit.
"""

import tilewright as tw

#: The outputs of a projection, and the cached tokens of attention, that one tile covers.
COLUMNS = 32
KEYS = 128


@tw.jit
def embed(
    ids: tw.GlobalAddress,
    table: tw.GlobalAddress,
    out: tw.GlobalAddress,
    tokens: int,
    SHAPE: tw.ConstExpr[tuple[int, int]],
) -> None:
    """out = table[ids]"""
    _, width = SHAPE
    for token in range(tw.block_idx(), tokens, tw.block_num()):
        word = tw.copy_in(tw.global_tensor(ids, [tokens]), [token])
        row = tw.copy_in(tw.global_tensor(table, SHAPE), [word, 0], [width])
        tw.copy_out(row, tw.global_tensor(out, [tokens, width]), [token, 0])


@tw.jit
def normalize(
    x: tw.GlobalAddress,
    gain: tw.GlobalAddress,
    out: tw.GlobalAddress,
    tokens: int,
    epsilon: float,
    WIDTH: tw.ConstExpr[int],
) -> None:
    """out = x / sqrt(mean(x²) + epsilon) * gain"""
    xs, outs = tw.global_tensor(x, [tokens, WIDTH]), tw.global_tensor(out, [tokens, WIDTH])
    for token in range(tw.block_idx(), tokens, tw.block_num()):
        row = tw.copy_in(xs, [token, 0], [WIDTH]).to(tw.float32)
        gains = tw.copy_in(tw.global_tensor(gain, [WIDTH]), [0], [WIDTH]).to(tw.float32)
        scale = tw.rsqrt((row * row).sum(0, keep_dims=True) / WIDTH + epsilon)
        tw.copy_out((row * scale * gains).to(out.dtype), outs, [token, 0])


@tw.jit
def linear(
    x: tw.LocalTensor,
    weight: tw.GlobalAddress,
    bias: tw.GlobalAddress | None,
    column: int,
    SHAPE: tw.ConstExpr[tuple[int, int]],
) -> tw.LocalTensor:
    """The COLUMNS columns of x @ weight.T + bias that start at `column`."""
    outputs, inputs = SHAPE
    weights = tw.copy_in(tw.global_tensor(weight, SHAPE), [column, 0], [COLUMNS, inputs])
    biases = None
    if bias is not None:
        biases = tw.copy_in(tw.global_tensor(bias, [outputs]), [column], [COLUMNS])
    return tw.matmul(x, weights.T, biases)


@tw.jit
def project(
    x: tw.GlobalAddress,
    weight: tw.GlobalAddress,
    bias: tw.GlobalAddress | None,
    residual: tw.GlobalAddress | None,
    out: tw.GlobalAddress,
    tokens: int,
    SHAPE: tw.ConstExpr[tuple[int, int]],
    ROWS: tw.ConstExpr[int],
) -> None:
    """out = x @ weight.T + bias + residual"""
    outputs, inputs = SHAPE
    xs, outs = tw.global_tensor(x, [tokens, inputs]), tw.global_tensor(out, [tokens, outputs])
    for column in range(tw.block_idx() * COLUMNS, outputs, tw.block_num() * COLUMNS):
        for row in range(0, tokens, ROWS):
            y = linear(tw.copy_in(xs, [row, 0], [ROWS, inputs]), weight, bias, column, SHAPE)
            if residual is not None:
                residuals = tw.global_tensor(residual, [tokens, outputs])
                y += tw.copy_in(residuals, [row, column], [ROWS, COLUMNS]).to(tw.float32)
            tw.copy_out(y.to(out.dtype), outs, [row, column])


@tw.jit
def swiglu(
    x: tw.GlobalAddress,
    gate_weight: tw.GlobalAddress,
    gate_bias: tw.GlobalAddress | None,
    up_weight: tw.GlobalAddress,
    up_bias: tw.GlobalAddress | None,
    out: tw.GlobalAddress,
    tokens: int,
    SHAPE: tw.ConstExpr[tuple[int, int]],
    ROWS: tw.ConstExpr[int],
) -> None:
    """out = silu(gate(x)) * up(x), the first half of the MLP."""
    outputs, inputs = SHAPE
    xs, outs = tw.global_tensor(x, [tokens, inputs]), tw.global_tensor(out, [tokens, outputs])
    for column in range(tw.block_idx() * COLUMNS, outputs, tw.block_num() * COLUMNS):
        for row in range(0, tokens, ROWS):
            tile = tw.copy_in(xs, [row, 0], [ROWS, inputs])
            gate = linear(tile, gate_weight, gate_bias, column, SHAPE)
            up = linear(tile, up_weight, up_bias, column, SHAPE)
            tw.copy_out((gate * tw.sigmoid(gate) * up).to(out.dtype), outs, [row, column])


@tw.jit
def rotate(heads: tw.LocalTensor, cos: tw.LocalTensor, sin: tw.LocalTensor) -> tw.LocalTensor:
    """Turns each pair of one element from a head's first half and one from its second."""
    wide, half = heads.to(tw.float32), cos.size
    low, high = wide[:, :half], wide[:, half:]
    return tw.concat(low * cos - high * sin, low * sin + high * cos, axis=1).to(heads.dtype)


@tw.jit
def rope_and_cache(
    qkv: tw.GlobalAddress,
    frequencies: tw.GlobalAddress,
    q: tw.GlobalAddress,
    k: tw.GlobalAddress,
    v: tw.GlobalAddress,
    tokens: int,
    cached: int,
    HEADS: tw.ConstExpr[int],
    KV_HEADS: tw.ConstExpr[int],
    DIM: tw.ConstExpr[int],
) -> None:
    """Turns queries and keys by their position, and adds keys and values to the cache."""
    heads = tw.global_tensor(qkv, [tokens, HEADS + 2 * KV_HEADS, DIM])
    queries = tw.global_tensor(q, [tokens, HEADS, DIM])
    keys = tw.global_tensor(k, [cached + tokens, KV_HEADS, DIM])
    values = tw.global_tensor(v, [cached + tokens, KV_HEADS, DIM])
    for token in range(tw.block_idx(), tokens, tw.block_num()):
        position = cached + token
        angle = tw.copy_in(tw.global_tensor(frequencies, [DIM // 2]), [0], [DIM // 2]) * position
        cos, sin = tw.cos(angle), tw.sin(angle)
        query = tw.copy_in(heads, [token, 0, 0], [HEADS, DIM])
        key = tw.copy_in(heads, [token, HEADS, 0], [KV_HEADS, DIM])
        value = tw.copy_in(heads, [token, HEADS + KV_HEADS, 0], [KV_HEADS, DIM])
        tw.copy_out(rotate(query, cos, sin), queries, [token, 0, 0])
        tw.copy_out(rotate(key, cos, sin), keys, [position, 0, 0])
        tw.copy_out(value, values, [position, 0, 0])


@tw.jit
def attend(
    q: tw.GlobalAddress,
    k: tw.GlobalAddress,
    v: tw.GlobalAddress,
    out: tw.GlobalAddress,
    tokens: int,
    cached: int,
    HEADS: tw.ConstExpr[int],
    KV_HEADS: tw.ConstExpr[int],
    DIM: tw.ConstExpr[int],
    ROWS: tw.ConstExpr[int],
) -> None:
    """Causal attention of the new tokens over the cache, with a running softmax."""
    queries = tw.global_tensor(q, [tokens, HEADS * DIM])
    keys = tw.global_tensor(k, [cached + tokens, KV_HEADS * DIM])
    values = tw.global_tensor(v, [cached + tokens, KV_HEADS * DIM])
    outs = tw.global_tensor(out, [tokens, HEADS * DIM])
    for job in range(tw.block_idx(), tw.ceildiv(tokens, ROWS) * HEADS, tw.block_num()):
        row, head = job // HEADS * ROWS, job % HEADS
        kv_head = head // (HEADS // KV_HEADS)
        query = tw.copy_in(queries, [row, head * DIM], [ROWS, DIM])
        position = (tw.arange(ROWS) + (cached + row)).reshape(ROWS, 1)
        peak = tw.full([ROWS, 1], float("-inf"))
        total = tw.zeros([ROWS, 1], tw.float32)
        result = tw.zeros([ROWS, DIM], tw.float32)
        for first in range(0, cached + row + ROWS, KEYS):
            key = tw.copy_in(keys, [first, kv_head * DIM], [KEYS, DIM])
            value = tw.copy_in(values, [first, kv_head * DIM], [KEYS, DIM])
            is_visible = tw.arange(KEYS) + first <= position
            scores = tw.where(is_visible, query @ key.T * DIM**-0.5, float("-inf"))
            new_peak = tw.maximum(peak, scores.max(1, keep_dims=True))
            weights, decay = tw.exp(scores - new_peak), tw.exp(peak - new_peak)
            total = total * decay + weights.sum(1, keep_dims=True)
            result = result * decay + weights.to(v.dtype) @ value
            peak = new_peak
        tw.copy_out((result / total).to(out.dtype), outs, [row, head * DIM])


@tw.jit
def choose(logits: tw.GlobalAddress, out: tw.GlobalAddress, WORDS: tw.ConstExpr[int]) -> None:
    """out = argmax(logits)"""
    scores = tw.copy_in(tw.global_tensor(logits, [WORDS]), [0], [WORDS])
    tw.copy_out(scores.argmax(), tw.global_tensor(out, [1]), [0])


@tw.jit
def sample(
    logits: tw.GlobalAddress,
    out: tw.GlobalAddress,
    temperature: float,
    top_p: float,
    seed: tw.int64,
    position: int,
    WORDS: tw.ConstExpr[int],
    K: tw.ConstExpr[int],
) -> None:
    """out = a draw from the fewest of the K likeliest words that make up `top_p`"""
    best, words = tw.copy_in(tw.global_tensor(logits, [WORDS]), [0], [WORDS]).topk(K)
    shares = tw.softmax((best - best[0]) / temperature)
    running = shares.cumsum()
    last = max(min((running < top_p).sum(), (shares > 0).sum() - 1), 0)
    chosen = min((running <= tw.rand(seed, position) * running[last]).sum(), last)
    tw.copy_out(words[chosen], tw.global_tensor(out, [1]), [0])
