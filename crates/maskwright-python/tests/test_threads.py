import multiprocessing
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count

import pytest
from support import COMPILER, WIDTH, allowed, matcher, tokens_in

import maskwright as mw

A = ord("a")
FRESH = count()


def compile_afresh():
    return COMPILER.compile(mw.Constraint.regex(f"a[b-z]{{{next(FRESH)}}}(x|y)*x(x|y){{8}}"))


def batch_filler():
    matchers, masks = [matcher("a") for _ in range(300)], mw.allocate_token_bitmask(300, WIDTH)

    def fill():
        COMPILER.fill_next_token_bitmasks(matchers, masks)
        return masks

    return fill


@contextmanager
def running(work):
    """Repeats `work` on another thread until the block ends, which it must outlast."""
    has_begun, must_end = threading.Event(), threading.Event()

    def repeat():
        has_begun.set()
        for _ in range(100_000):
            if must_end.is_set():
                return True
            work()
        return False

    with ThreadPoolExecutor(1) as pool:
        was_interrupted = pool.submit(repeat)
        has_begun.wait()
        try:
            yield
        finally:
            must_end.set()
    assert was_interrupted.result()


@pytest.mark.parametrize("work", [compile_afresh, batch_filler()])
def test_other_threads_run_meanwhile(work):
    # With no forced switches, this thread gets its turn back only if `work` releases the lock.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        with running(work):
            pass
    finally:
        sys.setswitchinterval(interval)


def test_threads_share_a_compiler():
    with ThreadPoolExecutor(8) as pool:
        masks = pool.map(lambda _: allowed(mw.GrammarMatcher(compile_afresh())), range(32))
        assert list(masks) == [{A}] * 32


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("busy_with", ["compiles", "fills"])
def test_a_child_can_use_what_a_thread_was_using_at_the_fork(busy_with):
    fill = batch_filler()

    def in_child():
        assert [tokens_in(mask) for mask in fill()] == [{A}] * 300
        assert allowed(mw.GrammarMatcher(compile_afresh())) == {A}

    with running(compile_afresh if busy_with == "compiles" else fill):
        for _ in range(10):
            child = multiprocessing.get_context("fork").Process(target=in_child, daemon=True)
            child.start()
            child.join(60)
            assert child.exitcode == 0
