/* Where the portable core meets the hardware. An adapter calls the first three functions and defines the rest. */
#ifndef TREEFLASH_H
#define TREEFLASH_H

#include <stdbool.h>
#include <stdint.h>

#include "../generated/treeflash_sizes.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A build flag gives the board's name as a bare word, since quotes do not survive every shell. */
#define TREEFLASH_QUOTED(word) #word
#define TREEFLASH_TEXT(macro) TREEFLASH_QUOTED(macro)

/* A screen is a grid of 6 by 10 pixel cells. Large letters are 10 by 20. */
#define TREEFLASH_CELL_WIDTH 6
#define TREEFLASH_CELL_HEIGHT 10
#define TREEFLASH_LARGE_WIDTH 10
#define TREEFLASH_MAX_COLUMNS 21
#define TREEFLASH_MAX_ROWS 6

typedef struct {
    char rows[TREEFLASH_MAX_ROWS][TREEFLASH_MAX_COLUMNS + 1]; /* Latin-1 */
    bool large;                                               /* row 1 is in large letters, and covers row 2 */
} treeflash_screen;

typedef struct {
    const char *name;
    uint8_t width; /* of the display, in pixels; 0 when none answered */
    uint8_t height;
    bool has_button;
} treeflash_board;

typedef enum { TREEFLASH_FLOATING, TREEFLASH_PULLUP, TREEFLASH_PULLDOWN } treeflash_pull;

void treeflash_start(const treeflash_board *board); /* `board` must outlive the firmware */
void treeflash_receive(char byte);
void treeflash_tick(void);

void treeflash_port_send(char byte);
uint32_t treeflash_port_millis(void);
uint32_t treeflash_port_micros(void);
void treeflash_port_make_input(uint8_t pin, treeflash_pull pull);
bool treeflash_port_is_high(uint8_t pin);
uint16_t treeflash_port_millivolts(uint8_t pin);
bool treeflash_port_is_pressed(void);
void treeflash_port_light(bool on);
void treeflash_port_draw(const treeflash_screen *screen);

/* The user's, in treeflash_sensors.cpp. False means that there is no reading. */
bool treeflash_read_sensor(int feature, float *value);

#ifdef __cplusplus
}
#endif

#endif
