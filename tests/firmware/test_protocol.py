"""The tagged lines, byte by byte, on both firmwares."""

import random
import re
import struct
import zlib

import pytest

from tests.firmware import shapes
from tests.firmware.benches import LANGS, SANITIZERS, build_host, press, send, write_project
from tests.firmware.benches import run as run_program
from tests.tools import need_program
from treeflash.device.description import Description
from treeflash.device.serial.protocol import parse_reply, request, row_parts


def words(*values):
    return struct.pack(f">{len(values)}f", *values).hex()


def exchange(run, model, *lines, **options):
    log = run(model, "wait 10", *(step for line in lines for step in (send(line), "wait 10")), **options)
    return log, [reply and f"{reply.number} {reply.kind} {reply.text}".strip() for reply in replies_in(log)]


def replies_in(log):
    return [parse_reply(line.encode()) for line in log.lines]


def test_hello_and_describe(run, lang):
    model = shapes.ship()
    log, replies = exchange(run, model, request(7, "hello"), request(8, "describe"))
    assert re.fullmatch(rf"7 hello 1 {model.ir.id} (\d+) \1 v3 {lang} display", replies[0])
    assert Description.from_json(replies[1].removeprefix("8 describe ")) == Description.of(model.ir)
    text, checksum = log.lines[0].split(" *")
    assert int(checksum, 16) == zlib.crc32(text.encode())


def test_a_row_gets_exact_bits_and_only_show_reaches_the_display(run):
    model_id = shapes.room().ir.id
    row = f"{model_id} 0 {words(30, 1, 0)}"
    log, replies = exchange(run, shapes.room(), request(1, f"row {row}"))
    assert replies == [f"1 answer {model_id} 0 00000002{words(0.25, 0, 0.75)}"]
    assert len(log.screens) == 1
    assert exchange(run, shapes.room(), request(1, f"show {row}"))[0].screens[1][1] == "Ventilación natural"


def test_refuses_what_is_not_a_whole_row_for_this_model(run):
    model_id = shapes.room().ir.id
    causes = {
        f"row {'0' * 16} 0 {words(1, 2, 3)}": "model",
        f"row {model_id} 1 {words(2, 3)}": "order",
        f"row {model_id} 0 {words(1, 2, 3, 4)}": "readings",
        f"row {model_id} 0 {words(1, 2, 3)[:-1]}": "readings",
        f"row {model_id} 0 {words(1, 2)}xxxxxxxx": "readings",
        f"row {model_id} 0": "readings",
        "row": "model",
        "dance": "request",
    }
    replies = exchange(run, shapes.room(), *(request(5, text) for text in causes))[1]
    assert replies == [f"5 error {cause}" for cause in causes.values()]


def test_no_damaged_byte_gets_an_answer(run):
    line = request(1, f"row {shapes.room().ir.id} 0 {words(30, 1, 0)}")
    damaged = [
        line[:at] + bytes([line[at] ^ 1 << bit]) + line[at + 1 :] for at in range(len(line) - 1) for bit in range(8)
    ]
    shortened = [line[:at] + line[at + 1 :] for at in range(len(line) - 1)]
    log, replies = exchange(run, shapes.room(), b"".join(damaged + shortened), line)
    assert len(log.lines) > len(damaged + shortened)
    assert all(text.startswith(("error: ", "<tf 0 error checksum")) for text in log.lines[:-1])
    assert replies[-1].startswith("1 answer")


def test_a_long_row_comes_in_parts_that_nothing_may_come_between(run):
    model = shapes.wide()
    row = struct.pack(">52f", *range(52))
    parts = [request(999_999, f"show {model.ir.id} {part}") for part in row_parts(row)]
    assert max(map(len, parts)) <= 256
    typed = ", ".join(map(str, range(52))) + "\n"
    log, replies = exchange(run, model, *parts, parts[0], typed, parts[1], parts[0], parts[2])
    kinds = [reply and reply.split()[1] for reply in replies]
    assert kinds == ["more", "more", "answer", "more", None, "error", "more", "error"]
    expected = model.estimator.predict([range(52)])[0]
    assert log.screens[1][1] == str(expected)
    assert log.lines[4].startswith(f"typed: {expected} ")


def test_decisions_are_tagged_while_watched(run):
    model_id = shapes.room().ir.id
    log = run(shapes.room(), "wait 10", send(request(1, "watch")), "wait 10", press(), "wait 5000", press())
    decision = replies_in(log)[1]
    assert (decision.number, decision.kind) == (0, "decision")
    assert re.fullmatch(rf"{model_id} sample [0-9a-f]{{16}}-{{8}} 0 [0-9a-f]{{32}}", decision.text)
    assert log.lines[2].startswith("sample 2/")


def test_sensors_rest_while_the_host_sends_rows(run):
    row = send(request(1, f"row {shapes.ship().ir.id} 0 {words(0, 0, 0, 0)}"))
    sensors = ["Sex=const:male", "Port=const:Cádiz", "Age=const:5"]
    log = run(shapes.ship(), *[row, "wait 900"] * 5, "wait 200", sensors=sensors)
    assert [line[:7] for line in log.lines] == ["<tf 1 a"] * 5 + ["sensors"]


def random_lines(model, count):
    """Noise, near misses, and whole requests with a right checksum around a wrong inside."""
    generator = random.Random(0)
    numbers = [
        "0",
        "-1.5",
        "3,25",
        "1e39",
        "1e-46",
        "9" * 41,
        "0." + "0" * 70 + "1",
        "1e99999999999",
        ".",
        "?",
        "nan",
        "",
    ]
    names = ["male", "女", "nu", "Cádiz", "CÁDIZ", "1", "a, b", "B deck", "\b", "\x7f\x7f", "\0", "é" * 40]
    fields = ["row", "show", "hello", "describe", "watch", model.ir.id, "0", "1", "3", "4" * 12, "", "\0", "*"]

    def readings():
        return generator.randbytes(generator.choice([0, 3, 4, 4, 12, 16, 16, 16, 20, 200])).hex()

    def line():
        match generator.randrange(6):
            case 0:
                return generator.randbytes(generator.choice([1, 5, 40, 255, 256, 257, 700]))
            case 1:
                return (
                    generator.choice(",; \t")
                    .join(generator.choices(numbers + names, k=generator.randrange(7)))
                    .encode()
                )
            case 2:
                number = f"{generator.uniform(-9, 9):.{generator.randrange(45)}f}e{generator.randrange(-60, 50)}"
                return f"male;Cádiz;B deck;{generator.choice([number, *numbers])}".encode()
            case 3:
                return request(generator.randrange(99), " ".join(generator.choices(fields, k=generator.randrange(5))))
            case 4:
                return request(
                    1, f"{generator.choice(fields[:2])} {model.ir.id} {generator.choice('0013')} {readings()}"
                )
        whole = request(1, f"row {model.ir.id} 0 {readings()}")
        return whole[: generator.randrange(len(whole))] + generator.randbytes(generator.randrange(3))

    return b"".join(line() + b"\n" for _ in range(count))


def test_the_parser_survives_100_000_random_lines_under_sanitizers(tmp_path):
    model = shapes.ship()
    program = build_host(write_project(tmp_path, model), "-O1", *SANITIZERS)
    output = run_program(program, input=random_lines(model, 100_000) + request(42, "hello"))
    assert parse_reply(output.splitlines()[-1]).number == 42
    for sign in (b"typed: ", b" answer ", b" more ", b"too long", b"takes a number", b"error checksum", b"error order"):
        assert output.count(sign) > 1000


def test_both_firmwares_answer_random_lines_alike(benches):
    script = ["wait 10", send(random_lines(shapes.ship(), 3000)), "wait 10"]
    in_c, in_python = (benches(lang, shapes.ship()).run(*script) for lang in LANGS)

    def comparable(log):
        return [line for line in log.lines if " hello 1 " not in line]

    assert len(in_c.lines) > 2500
    assert comparable(in_c) == comparable(in_python)
    assert in_c.frames == in_python.frames


@pytest.mark.parametrize("shape", [shapes.ship, shapes.detector])
def test_the_c_firmware_calls_nothing_that_could_use_the_heap(benches, shape):
    bench = benches("c", shape())
    bench.run("wait 10")
    listing = run_program(need_program("nm", hint="apt install binutils"), "--undefined-only", *bench.objects).decode()
    called = {
        name for name in re.findall(r" U (\w+)", listing) if not name.startswith(("treeflash_", shape().name, "_"))
    }
    assert called <= {"memchr", "memcmp", "memcpy", "memset", "strcmp", "strcpy", "strcspn", "strlen"}
    assert not re.search(r"\b(String|new|malloc)\b", next(bench.project.rglob("treeflash_arduino.cpp")).read_text())
