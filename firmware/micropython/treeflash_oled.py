"""An SSD1306 driver, and a font that has accents. MicroPython's ESP32 images have neither."""

import framebuf

# A word for each letter from the space on. Each digit, in base 32, is a row of five pixels, from the top.
_ASCII = (
    "0 4444404 aaa aavavaa 4fke5u4 op248j3 cik8lid 448 2488842 8422248 04lel4 044v44 00000448 000v 00000cc 11248gg "
    "ehjlphe 4c4444e eh1248v u11e11u 26aiv22 vgu11he 68guhhe v124888 ehhehhe ehhf12c 0cc0cc 0cc0c48 248g842 00v0v "
    "8421248 eh12404 ehnlnge 4ahhvhh uhhuhhu ehggghe uhhhhhu vgguggv vgguggg ehgjhhf hhhvhhh e44444e 72222ic "
    "hikokih ggggggv hrllhhh hhpljhh ehhhhhe uhhuggg ehhhlid uhhukih fgge11u v444444 hhhhhhe hhhhaa4 hhhllrh "
    "hha4ahh hha4444 v1248gv e88888e gg84211 e22222e 4ah 0000000v 842 00e1fhf gguhhhu 00fgggf 11fhhhf 00ehvge "
    "698s888 00fhhf1e gguhhhh 40c444e 206222ic ggikoki c44444e 00qllll 00uhhhh 00ehhhe 00uhhugg 00fhhf11 00mpggg "
    "00fge1u 88s8896 00hhhhf 00hhaa4 00hhlla 00ha4ah 00hhhf1e 00v248v 3448443 4444444 o44244o 008l2 "
).split()
_OTHERS = {
    "¿": "4048ghe",
    "¡": "4044444",
    "°": "ciic",
    "µ": "00hhhugg",
    "ß": "ciikihm",
    "²": "c248e",
    "³": "s2c2s",
    "ç": "00fgggf4",
    "Ç": "ehggghe4",
    "ø": "00ejlpe",
    "Ø": "ejlllpe",
}
_ACCENTS = (
    ("84", "àèìòùÀÈÌÒÙ", "aeiouAEIOU"),
    ("24", "áéíóúýÁÉÍÓÚÝ", "aeiouyAEIOUY"),
    ("4a", "âêîôûÂÊÎÔÛ", "aeiouAEIOU"),
    ("di", "ãñõÃÑÕ", "anoANO"),
    ("a0", "äëïöüÿÄËÏÖÜ", "aeiouyAEIOU"),
    ("ea", "åÅ", "aA"),
)
_DOUBLED = ((0, 2), (2, 2), (4, 1), (5, 2), (7, 2))  # where a large letter's five columns start, and their widths


def glyph(letter):
    """The rows of its cell, whose top two are for a capital's accent."""
    if " " <= letter <= "~":
        return "00" + _ASCII[ord(letter) - 32]
    for accent, accented, plain in _ACCENTS:
        if letter in accented:
            base = plain[accented.index(letter)]
            rows = _ASCII[ord(base) - 32]
            return accent + rows if base.isupper() else "0" + accent + "0" + rows[2:]
    return "00" + _OTHERS[letter]


class Oled:
    def __init__(self, i2c, address, width, height):
        """Raises OSError if no display answers."""
        self._i2c, self._address = i2c, address
        self._pixels = bytearray(width * height // 8)
        self._frame = framebuf.FrameBuffer(self._pixels, width, height, framebuf.MONO_VLSB)
        self._cell_rows = bytearray(10)
        self._cell = framebuf.FrameBuffer(self._cell_rows, 5, 10, framebuf.MONO_HLSB)
        # A narrow panel is wired to the middle of the controller's 128 columns.
        self._window = bytes((0x21, 64 - width // 2, 63 + width // 2, 0x22, 0, height // 8 - 1))
        self._command(b"\xae\x20\x00\x40\xd3\x00")  # off, horizontal addressing, no offset
        self._command(bytes((0xA8, height - 1, 0xDA, 0x12, 0xA1, 0xC8)))  # rows, their wiring, upright
        self._command(b"\xd5\x80\xd9\xf1\xdb\x30\x81\xff\xad\x30")  # clock, precharge, VCOM, contrast, reference
        self._command(b"\xa4\xa6\x8d\x14")  # show the RAM, not inverted, charge pump on
        self.draw((), False)
        self._command(b"\xaf")

    def _command(self, commands):
        for command in commands:
            self._i2c.writeto(self._address, bytes((0x80, command)))

    def _put_small(self, letter, x, y):
        rows = glyph(letter)
        for row in range(10):
            self._cell_rows[row] = int(rows[row], 32) << 3 if row < len(rows) else 0
        self._frame.blit(self._cell, x, y)

    def _put_large(self, letter, x, y):
        for row, digit in enumerate(glyph(letter)):
            for column, (start, width) in enumerate(_DOUBLED):
                if int(digit, 32) & (16 >> column):
                    self._frame.fill_rect(x + start, y + 2 * row, width, 2, 1)

    def draw(self, rows, large):
        self._frame.fill(0)
        for row, text in enumerate(rows):
            put, step = (self._put_large, 10) if large and row == 1 else (self._put_small, 6)
            for column, letter in enumerate(text):
                put(letter, column * step, row * 10)
        self._command(self._window)
        self._i2c.writevto(self._address, (b"\x40", self._pixels))
