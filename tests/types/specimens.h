/* Described types with every kind of field, for C and C++ alike. */
#ifndef EVR_TESTS_TYPES_SPECIMENS_H
#define EVR_TESTS_TYPES_SPECIMENS_H

#include "evr.h"

typedef enum DamageKind {
    FIRE,
    ICE = 5,
    HEALING = -2
} DamageKind;
EVR_DESCRIBE_ENUM(DamageKind, FIRE, ICE, HEALING);

typedef struct Vec2 {
    float x, y;
} Vec2;
EVR_DESCRIBE(Vec2, y, x);

typedef struct Hit {
    int8_t damage;
    Vec2 at;
    DamageKind kind;
    char name[6];
    double speed;
    uint16_t debug;
    const char *password;
} Hit;
EVR_DESCRIBE(Hit, damage, EVR_STRUCT(at, Vec2), EVR_ENUM(kind, DamageKind), name,
             EVR_APPROX(speed, 0.01), EVR_IGNORED(debug), EVR_SECRET(password));

/* All of it is stored, and there is padding between most members. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): on purpose */
typedef struct Stored {
    int16_t grid[2][3];
    char letter;
    int64_t i64;
    bool flags[3];
    uint64_t u64;
    uint8_t u8;
    const char *text;
    uint16_t u16;
    double f64;
    char words[2][5];
    evr_blob blob;
    int32_t i32;
    char *lines[2];
    Vec2 path[2];
    int8_t kinds[2];
    uint32_t u32;
    char raw[3];
} Stored;
EVR_DESCRIBE(Stored, grid, letter, i64, flags, u64, u8, text, u16, f64, words, blob, i32, lines,
             EVR_STRUCT(path, Vec2), EVR_ENUM(kinds, DamageKind), u32, EVR_BYTES(raw));

typedef struct Wrapped {
    Vec2 near[2];
    Vec2 noise;
    Vec2 hidden;
    void *owner;
    char *cursor;
    void (*callback)(void);
    const int fixed[2];
} Wrapped;
EVR_DESCRIBE(Wrapped, EVR_APPROX(EVR_STRUCT(near, Vec2), 0.5), EVR_IGNORED(EVR_STRUCT(noise, Vec2)),
             EVR_SECRET(EVR_IGNORED(EVR_STRUCT(hidden, Vec2))), owner, EVR_POINTER(cursor),
             callback, fixed);

typedef union Foreign {
    uint32_t type;
    struct {
        uint32_t type;
        struct {
            int32_t scancode, sym;
        } keysym;
    } key;
    char room[56];
} Foreign;
EVR_DESCRIBE_PARTIAL(Foreign, type, key.keysym.sym);

typedef struct Plain {
    uint64_t a, b;
    int32_t c[4];
} Plain;
EVR_DESCRIBE(Plain, a, b, c);

EVR_DEFINE_EMPTY(Quit);

#endif
