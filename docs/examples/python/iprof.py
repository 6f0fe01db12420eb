"""Zones and tasks for Python, through the handles of libiprof.so. See docs/servers.md."""

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_char_p, c_int, c_uint, c_uint64, c_void_p
from functools import cache
from typing import NoReturn

# PyDLL keeps the interpreter's lock, as giving it up would cost more than any of these calls.
library = ctypes.PyDLL("libiprof.so.0")
library.iprof_zone_register.argtypes = c_char_p, c_char_p, c_int, c_uint, c_uint
library.iprof_zone_register.restype = c_void_p
for begin in library.iprof_zone_begin, library.iprof_task_begin:
    begin.argtypes, begin.restype = (c_void_p,), c_uint64
for name in "zone_leave", "task_end", "task_enter", "task_leave":
    call = getattr(library, f"iprof_{name}")
    call.argtypes, call.restype = (c_uint64,), None
library.iprof_task_text.argtypes, library.iprof_task_text.restype = (c_uint64, c_char_p), None
plain_exit = os._exit


def stop_and_exit(status: int) -> NoReturn:
    library.iprof_stop()
    plain_exit(status)


# Forked workers end this way, and a library that ctypes loads cannot stand in front of the call.
os._exit = stop_and_exit


@cache
def handle(name: str) -> int:
    address: int = library.iprof_zone_register(name.encode(), b"", 0, 0, 0)
    return address


@contextmanager
def task(name: str, note: str = "") -> Iterator[int]:
    """It may hold any number of awaits."""
    token = library.iprof_task_begin(handle(name))
    library.iprof_task_text(token, note.encode())
    try:
        yield token
    finally:
        library.iprof_task_end(token)


@contextmanager
def zone(name: str, of_task: int = 0) -> Iterator[None]:
    """It must hold no await."""
    library.iprof_task_enter(of_task)
    token = library.iprof_zone_begin(handle(name))
    try:
        yield
    finally:
        library.iprof_zone_leave(token)
        library.iprof_task_leave(of_task)
