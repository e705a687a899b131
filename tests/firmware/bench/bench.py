"""Runs a MicroPython project by the script on stdin, in made-up time, and prints what it does. See ../benches.py."""

import sys

import machine

WRAP = 1 << 30


class World:
    """Stands in for the modules time, select and sys, and for the objects that they give."""

    POLLIN = 1

    def __init__(self):
        self.stdin = self.stdout = self.buffer = self
        self.clock_start = self.now = self.until = self.taken = 0
        self.received = b""

    def log(self, *words):
        print(self.now, *words)

    def advance(self):
        """To the script's next wait, and returns its length."""
        while line := sys.stdin.readline():
            command, *arguments = line.split()
            if command == "unplug-display":
                machine.has_display = False
            elif command == "clock-wraps-in":
                self.clock_start = WRAP - int(arguments[0])
            elif command in ("level", "millivolts"):
                (machine.levels if command == "level" else machine.millivolts)[int(arguments[0])] = int(arguments[1])
            elif command == "send":
                self.received, self.taken = self.received[self.taken :] + bytes.fromhex(arguments[0]), 0
            else:
                return int(arguments[0])
        raise SystemExit

    def ticks_ms(self):
        return (self.clock_start + self.now) % WRAP

    def ticks_us(self):
        return self.ticks_ms() * 1000 % WRAP

    def ticks_diff(self, later, earlier):
        return (later - earlier + WRAP // 2) % WRAP - WRAP // 2

    def sleep_ms(self, length):
        self.now += length

    def register(self, stream, events):
        self.until = self.now + first_wait

    def poll(self, length=None):
        if length is None:
            return self
        if self.taken == len(self.received):
            self.now += length
            if self.now >= self.until:
                self.until = self.now + self.advance()
        return self.taken < len(self.received)

    def read(self, count):
        self.taken += count
        return self.received[self.taken - count : self.taken]

    def write(self, data):
        self.log("serial", data.hex())


def watch_display():
    from treeflash_oled import Oled

    draw = Oled.draw

    def logged(oled, rows, large):
        if rows:
            world.log("frame")
        for row, text in enumerate(rows):
            world.log("text", 10 if large and row == 1 else 6, bytes(map(ord, text)).hex())
        draw(oled, rows, large)

    Oled.draw = logged


sys.path.insert(0, "")
world = World()
machine.log = world.log
watch_display()
first_wait = world.advance()
sys.modules.update(time=world, select=world, sys=world)
__import__("main")
