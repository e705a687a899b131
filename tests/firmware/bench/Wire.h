#pragma once
#include <stdint.h>

struct BenchWire {
    void begin(int sda, int scl);
    void beginTransmission(uint8_t address);
    uint8_t endTransmission();
};
extern BenchWire Wire;
