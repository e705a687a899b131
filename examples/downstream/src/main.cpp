// A roadside station that says what state the road is in. It builds for a board and for this computer.

#include <road.h>

static const char *road_state(float pressure, float temperature)
{
    float x[ROAD_N_FEATURES];
    x[ROAD_FEATURE_PRESION] = pressure;
    x[ROAD_FEATURE_TEMPERATURA] = temperature;
    x[ROAD_FEATURE_ZONA] = ROAD_CATEGORY_ZONA_MONTANA;
    return road_class_name(road_predict(x));
}

#ifdef ARDUINO
#include <Arduino.h>

void setup()
{
    Serial.begin(115200);
}

// Type a pressure and a temperature. A real station would ask its sensors.
void loop()
{
    if (Serial.available()) {
        float pressure = Serial.parseFloat(), temperature = Serial.parseFloat();
        Serial.readStringUntil('\n');
        Serial.println(road_state(pressure, temperature));
    }
}
#else
#include <stdio.h>

int main()
{
    float pressure, temperature;
    while (scanf("%f %f", &pressure, &temperature) == 2) {
        puts(road_state(pressure, temperature));
    }
}
#endif
