"""The serial lines that a person types and reads."""

from treeflash_decimal import parse_float
from treeflash_decision import NAN
from treeflash_setup import FEATURES, MODEL_NAME, N_SAMPLES, N_SHOWN, OUTPUTS, TASK, model

_DIGITS = 7


class BadLine(Exception):
    pass


def _names(features):
    return ", ".join(feature.name[0] for feature in features)


def _what_to_type():
    return str(len(FEATURES)) + (" reading: " if len(FEATURES) == 1 else " readings: ") + _names(FEATURES)


def welcome(passed):
    verdict = "OK" if passed == N_SAMPLES else "FAILED"
    banner = f"treeflash: {MODEL_NAME}, id {model.MODEL_ID}, self-test {verdict} {passed}/{N_SAMPLES}"
    return "\r\n" + banner + "\r\nType " + _what_to_type()


def _answer(decision, output):
    text, confidence = decision.answer_text(output, _DIGITS)[0], decision.confidence_text(output)
    return text + (" (score " if TASK == "detect" else " (") + confidence + ")" if confidence else text


def sentence(decision):
    if decision.lacking:
        return "sensors: no reading for " + _names(decision.lacking)
    origin = f"sample {decision.sample + 1}/{N_SHOWN}" if decision.origin == "sample" else decision.origin
    answers = ", ".join(_answer(decision, output) for output in range(len(OUTPUTS)))
    readings = ", ".join(
        feature.name[0] + "=" + decision.reading_text(position, _DIGITS)[0]
        for position, feature in enumerate(FEATURES)
        if decision.readings[position] is not None
    )
    return origin + ": " + answers + (" | " + readings if readings else "")


def _find_category(feature, text):
    """Its exact name; else the only one that fits in another letter case, or as the display spells it."""
    found = []
    for name, code in feature.categories:
        if text == name[0].encode():
            return code
        if text.lower() in (name[0].encode().lower(), name[1].encode().lower()):
            found.append(code)
    return found[0] if len(found) == 1 else None


def _parse_reading(feature, text):
    value = _find_category(feature, text) if feature.categories else parse_float(text)
    if value is not None:
        return value
    if text.lower() in (b"?", b"nan"):
        return NAN
    takes = ", ".join(name[0] for name, _ in feature.categories) if feature.categories else "a number"
    raise BadLine(feature.name[0] + " takes " + takes + ", or ? for missing")


def _fields(line):
    # Beside tabs or semicolons, a comma is a decimal point.
    for separator in (b"\t", b";", b","):
        if separator in line:
            return line.split(separator)
    return [line] if len(FEATURES) == 1 else [field for field in line.split(b" ") if field] or [b""]


def parse_readings(line):
    fields = _fields(line)
    if len(fields) != len(FEATURES):
        raise BadLine("got " + str(len(fields)) + ", but the model takes " + _what_to_type())
    return [_parse_reading(feature, field.strip(b" ")) for feature, field in zip(FEATURES, fields)]
