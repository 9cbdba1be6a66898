"""Spends 75 % of its time under first() and 25 % under second(), and as much again in a child."""

import os
import time


def spin(count):
    total = 0
    for i in range(count):
        total += i * i
    return total


def first():
    return spin(30000)


def second():
    return spin(10000)


def rounds():
    child = os.fork()
    while time.process_time() < 0.4:
        first()
        second()
    if child:
        os.wait()


rounds()
