"""Holds records against the code of a checkout, which never leaves this machine.

`anchoring` finds what a record claims when it is written, and `doubts` checks those claims when
it is read. Both prefer silence to a guess: an agent that meets false doubts ignores all doubts.
"""
