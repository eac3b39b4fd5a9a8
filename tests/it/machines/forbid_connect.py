"""Runs a command in which connect() fails with EPERM, as in a coding agent's sandbox (x86-64)."""

import ctypes
import os
import struct
import sys

LOAD_NUMBER, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
CONNECT, FAIL_WITH_EPERM, ALLOW = 42, 0x00050001, 0x7FFF0000
PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS, SECCOMP_MODE_FILTER = 22, 38, 2


def instruction(code, operand=0, skip_if_false=0):
    return struct.pack("HBBI", code, 0, skip_if_false, operand)


def prctl(*arguments):
    words = [*arguments, 0, 0, 0][:5]
    if ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, words)) != 0:
        sys.exit("prctl failed")


rules = ctypes.create_string_buffer(
    instruction(LOAD_NUMBER)
    + instruction(JUMP_IF_EQUAL, CONNECT, skip_if_false=1)
    + instruction(RETURN, FAIL_WITH_EPERM)
    + instruction(RETURN, ALLOW)
)
header = ctypes.create_string_buffer(struct.pack("HP", 4, ctypes.addressof(rules)))
prctl(PR_SET_NO_NEW_PRIVS, 1)
prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(header))
os.execvp(sys.argv[1], sys.argv[1:])
