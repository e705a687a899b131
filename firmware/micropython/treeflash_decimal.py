"""float32 to and from text, exactly. A board's own float() misreads one number in ten."""

import struct

NAN_BITS = 0x7FC00000
_SIGN = 0x80000000
_INFINITE = 0x7F800000
_MAX_DIGITS = 40
_PLAIN_DIGITS = 7


def to_bits(value):
    return struct.unpack(">I", struct.pack(">f", value))[0]


def from_bits(bits):
    return struct.unpack(">f", struct.pack(">I", bits))[0]


def is_nan(value):
    return value != value


def _scale(top, bottom, base, power):
    return (top * base**power, bottom) if power >= 0 else (top, bottom * base**-power)


def _magnitude(top, bottom, base):
    """The power of the base at the fraction's first digit."""
    power = 0
    while top >= bottom:
        bottom *= base
        power += 1
    while top < bottom:
        top *= base
        power -= 1
    return power


def _round(top, bottom):
    """Half to even."""
    whole, rest = divmod(top, bottom)
    return whole + 1 if 2 * rest + (whole & 1) > bottom else whole


def _nearest_bits(digits, power_of_ten):
    if not digits or len(digits) + power_of_ten < -45:
        return 0
    if len(digits) + power_of_ten > 39:
        return _INFINITE
    top, bottom = _scale(int(digits.decode()), 1, 10, power_of_ten)
    power = _magnitude(top, bottom, 2)
    wide = _round(*_scale(top, bottom, 2, 52 - power))
    stored_power = max(power, -126)
    return min(((stored_power + 126) << 23) + _round(wide, 1 << (29 + stored_power - power)), _INFINITE)


def _take_sign(text):
    return text[:1] == b"-", text[1:] if text[:1] in (b"-", b"+") else text


def parse_float(text):
    """As Python reads it: to the nearest float64, then to the nearest float32. None if the bytes are no number."""
    negative, text = _take_sign(text)
    number, exponent = (text.lower().split(b"e", 1) + [b"0"])[:2]
    whole, fraction = (number.replace(b",", b".").split(b".", 1) + [b""])[:2]
    divides, exponent = _take_sign(exponent)
    digits = (whole + fraction).lstrip(b"0")
    if not (whole + fraction).isdigit() or not exponent.isdigit() or len(digits) > _MAX_DIGITS:
        return None
    power = int(exponent.decode()) * (-1 if divides else 1) - len(fraction)
    return from_bits((_SIGN if negative else 0) | _nearest_bits(digits, power))


def _place_digits(digits, power):
    if power < 0:
        return "0." + "0" * (-power - 1) + digits
    whole, fraction = (digits + "0" * power)[: power + 1], digits[power + 1 :]
    return whole + "." + fraction if fraction else whole


def format_float(value, n_digits):
    """Up to `n_digits` significant digits, and every digit before the point up to 9,999,999."""
    if is_nan(value):
        return "nan"
    sign, bits = "-" if value < 0 else "", to_bits(value) & (_SIGN - 1)
    if bits in (0, _INFINITE):
        return sign + "inf" if bits else "0"
    exponent = bits >> 23
    top, bottom = _scale((bits & 0x7FFFFF) | (0x800000 if exponent else 0), 1, 2, max(exponent, 1) - 150)
    power = _magnitude(top, bottom, 10)
    if n_digits <= power < _PLAIN_DIGITS:
        n_digits = power + 1
    digits = str(_round(*_scale(top, bottom, 10, n_digits - 1 - power)))
    power += len(digits) - n_digits  # 9.99 rounds to 10.0
    if -4 <= power < _PLAIN_DIGITS:
        return sign + _place_digits(digits.rstrip("0"), power)
    return sign + _place_digits(digits.rstrip("0"), 0) + "e" + str(power)
