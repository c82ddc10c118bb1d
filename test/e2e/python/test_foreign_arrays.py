"""Arrays that are not plain NumPy arrays: subclasses, and DLPack's producers."""

import ctypes

import numpy as np
import pytest
import tilewright as tw


@tw.jit
def double(src, dst):
    tile = tw.copy_in(tw.global_tensor(src, [8]), [0], [8])
    tw.copy_out(tile * 2, tw.global_tensor(dst, [8]), [0])


@pytest.fixture
def x():
    """After a launch with plain arrays, so that a refusal is a repeat launch's too."""
    x = np.arange(8, dtype=np.float32)
    double[1](x, x.copy())
    return x


class OwnMasked(np.ma.MaskedArray):
    pass


class Metres(np.ndarray):
    def __array_ufunc__(self, *args, **kwargs):
        return NotImplemented


class Tagged(np.ndarray):
    pass


def test_an_array_that_means_more_than_its_bytes_is_refused(x):
    for value in (np.ma.array(x, mask=x > 3), x.view(OwnMasked), np.ma.masked):
        with pytest.raises(TypeError, match=r"'src' .* masked array"):
            double[1](value, x.copy())
    with pytest.raises(TypeError, match=r"'dst' .* arithmetic of its own"):
        double[1](x, x.copy().view(Metres))


def test_other_subclasses_are_arrays(x, tmp_path):
    out = np.memmap(tmp_path / "out", np.float32, "w+", shape=8)
    double[1](x.view(Tagged), out)
    np.testing.assert_array_equal(out, 2 * x)


class Producer:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)


class BeforeVersionOne(Producer):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()


class CopiesUnlessTold(Producer):
    def __dlpack__(self, copy=None, **keywords):
        return self.array.__dlpack__(copy=copy is not False, **keywords)


class AlwaysCopies(Producer):
    def __dlpack__(self, copy=None, **keywords):
        return self.array.__dlpack__(copy=True, **keywords)


class CannotShare(Producer):
    def __dlpack__(self, copy=None, **keywords):
        if copy is False:
            raise BufferError("only a copy can be made")
        return self.array.copy().__dlpack__()


@pytest.mark.parametrize("kind", [Producer, BeforeVersionOne, CopiesUnlessTold])
def test_a_producer_is_written_in_place(x, kind):
    out = np.zeros_like(x)
    double[1](kind(x), kind(out))
    np.testing.assert_array_equal(out, 2 * x)


@pytest.mark.parametrize("kind", [AlwaysCopies, CannotShare])
def test_a_copy_is_read_but_never_written(x, kind):
    out = np.zeros_like(x)
    double[1](kind(x), out)
    np.testing.assert_array_equal(out, 2 * x)
    with pytest.raises(ValueError, match=r"'dst' .* only a copy of itself, but the kernel writes"):
        double[1](x, kind(out))


def test_tuning_reads_a_copy_while_it_lives():
    @tw.autotune({"SIZE": 1 << 16}, progress=False)
    @tw.jit(always_compile=True)
    def check(src, SIZE: tw.ConstExpr[int]):
        assert tw.copy_in(tw.global_tensor(src, [SIZE]), [0]) == 7

    # Large enough that freeing it would unmap it.
    check[1](AlwaysCopies(np.full(10_000_000, 7, np.int32)))
    assert check.best_result.error is None


def test_a_read_only_producer_is_read_but_never_written(x):
    out = np.zeros_like(x)
    x.flags.writeable = False
    double[1](Producer(x), out)
    np.testing.assert_array_equal(out, 2 * x)
    with pytest.raises(ValueError, match=r"'dst' .* read-only"):
        double[1](out, Producer(x))


def test_a_producer_with_no_memory_is_refused(x):
    class Hollow(Producer):
        def __dlpack__(self):
            capsule = self.array.__dlpack__()
            prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            tensor = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.c_void_p.from_address(tensor).value = None
            return capsule

    for array in (x, np.ones((), np.float32)):
        with pytest.raises(TypeError, match=r"'src' .* no memory"):
            double[1](Hollow(array), x)


def test_a_producer_that_fails_is_quoted(x):
    with pytest.raises(TypeError, match=r"'src' .* through DLPack: .*byte order"):
        double[1](Producer(x.astype(">f4")), x)
