"""A log-mel spectrogram: overlapping frames by `copy_patches`, and a Fourier transform by `@`."""

import numpy as np
import tilewright as tw

RATE, FRAME, HOP, MELS = 16_000, 400, 160, 80
FLOOR = 1e-10


@tw.jit
def log_mel(
    audio: tw.GlobalAddress,
    basis: tw.GlobalAddress,
    filters: tw.GlobalAddress,
    out: tw.GlobalAddress,
    FRAMES: tw.ConstExpr[int] = 32,
    BINS: tw.ConstExpr[int] = 64,
) -> None:
    """basis is [2, FRAME, bins], with cosines and sines; filters is [bins, MELS]."""
    signal = tw.global_tensor(audio, [audio.shape[0], 1], [audio.strides[0], 1])
    waves, bands, outs = tw.global_tensor(basis), tw.global_tensor(filters), tw.global_tensor(out)
    for first in range(tw.block_idx() * FRAMES, outs.shape[0], tw.block_num() * FRAMES):
        # Frames are centred on multiples of HOP, so the first and the last hang over the ends.
        start = first * HOP - FRAME // 2
        frames = tw.copy_patches(signal, [start, 0], [FRAMES, 1], FRAME, stride=HOP)
        energy = tw.zeros_acc([FRAMES, MELS], tw.float32)
        for at in range(0, bands.shape[0], BINS):
            real = frames @ tw.copy_in(waves, [0, 0, at], [FRAME, BINS])
            imaginary = frames @ tw.copy_in(waves, [1, 0, at], [FRAME, BINS])
            power = real * real + imaginary * imaginary
            tw.matmul_acc(energy, power, tw.copy_in(bands, [at, 0], [BINS, MELS]))
        tw.copy_out(tw.log10(tw.maximum(energy, FLOOR)), outs, [first, 0])


def mel_filters() -> np.ndarray:
    """[MELS, bins]: triangles whose corners are evenly spaced on the mel scale."""
    corners = 700 * np.expm1(np.linspace(0, np.log1p(RATE / 2 / 700), MELS + 2))
    hertz = np.fft.rfftfreq(FRAME, 1 / RATE)
    return np.array([np.interp(hertz, corners[at : at + 3], [0, 1, 0]) for at in range(MELS)])


def main() -> None:
    time = np.arange(7001) / RATE
    noise = np.random.default_rng(0).standard_normal(time.size)
    audio = (np.sin(2 * np.pi * (200 + 4000 * time) * time) + 0.1 * noise).astype(np.float32)

    hann, filters = np.hanning(FRAME + 1)[:-1], mel_filters().astype(np.float32)
    transform = np.fft.rfft(np.diag(hann))
    basis = np.stack([transform.real, transform.imag]).astype(np.float32)
    out = np.empty((MELS, audio.size // HOP + 1), np.float32)
    log_mel[2](audio, basis, filters.T, out.T)  # Transposed views need no copy.

    frames = np.lib.stride_tricks.sliding_window_view(np.pad(audio, FRAME // 2), FRAME)[::HOP]
    power = np.abs(np.fft.rfft(frames * hann)) ** 2
    np.testing.assert_allclose(out, np.log10(np.maximum(filters @ power.T, FLOOR)), atol=1e-3)
    print(f"log-mel: {out.shape[1]} frames of {MELS} bands match NumPy")


if __name__ == "__main__":
    main()
