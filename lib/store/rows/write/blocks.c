/* Rows of _block. A block's checksum is a sum, so a row of _event that changes can be taken out of
 * it and put back without reading the others. Changes gather in memory until the next commit, or
 * until another block needs their place. */
#include "store/rows/write/builder_internal.h"

static bool write_change(evr_builder *builder, evr_block_change *change)
{
    const evr_block_change taken = *change;
    *change = (evr_block_change){0};
    return !taken.is_used ||
           evr_database_run(&builder->database,
                            "INSERT OR FAIL INTO _block VALUES (?1, ?2) ON CONFLICT (id) "
                            "DO UPDATE SET checksum = (checksum + ?2) & 0xffffffff",
                            EVR_CELLS(EVR_INT(taken.block), EVR_INT(taken.sum)));
}

bool evr_blocks_add(evr_builder *builder, uint64_t block, uint32_t sum)
{
    if (evr_sums_by_frame(&builder->row.run))
        return true;
    evr_block_change *change = &builder->block_changes[block % EVR_BLOCK_CHANGES];
    if (change->block != block && !write_change(builder, change))
        return false;
    *change = (evr_block_change){block, change->sum + sum, true};
    return true;
}

bool evr_blocks_write(evr_builder *builder)
{
    /* Oldest first, since SQLite packs a table best when it grows at the end. */
    const uint64_t oldest = evr_block_of(builder->row.run.events) + 1;
    for (uint64_t i = 0; i < EVR_BLOCK_CHANGES; i++)
        write_change(builder, &builder->block_changes[(oldest + i) % EVR_BLOCK_CHANGES]);
    return !builder->database.failed;
}
