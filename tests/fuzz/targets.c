#include "tests/fuzz/targets.h"

#include "tests/fuzz/readers.h"

const target *const targets[] = {&ring_target, &rows_target,   &values_target,
                                 &text_target, &filter_target, NULL};

evr_bytes take_piece(evr_bytes *input)
{
    const size_t low = take_byte(input), wanted = low | (size_t)take_byte(input) << 8;
    const evr_bytes piece = {input->data, wanted < input->size ? wanted : input->size};
    if (piece.size)
        *input = (evr_bytes){input->data + piece.size, input->size - piece.size};
    return piece;
}

void add_piece(evr_buffer *seed, evr_bytes piece)
{
    evr_buffer_add(seed, (const uint8_t[]){(uint8_t)piece.size, (uint8_t)(piece.size >> 8)}, 2);
    evr_buffer_add(seed, piece.data, piece.size);
}

void read_with_some(uint8_t choice, const char *path)
{
    enum {
        STRIDE = 7
    };
    for (unsigned reader = choice % STRIDE; reader < READERS; reader += STRIDE)
        read_with(reader, path);
}
