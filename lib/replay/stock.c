#include "replay/stock.h"

#include <stdlib.h>
#include <string.h>

void evr_stocks_free(evr_stocks *stocks)
{
    for (size_t i = 0; i < stocks->all.count; i++) {
        evr_buffer_free(&stocks->all.items[i]->supplies);
        evr_buffer_free(&stocks->all.items[i]->last_blob);
        free(stocks->all.items[i]);
    }
    free(stocks->all.items);
    evr_map_free(&stocks->places);
}

evr_stock *evr_stock_get(evr_stocks *stocks, uint64_t name_hash, uint32_t kind)
{
    evr_stock *stock = evr_stock_find(stocks, name_hash, kind);
    if (stock)
        return stock;
    stock = calloc(1, sizeof *stock);
    if (!stock || !EVR_ARRAY_RESERVE(&stocks->all, stocks->all.count + 1) ||
        !evr_map_put(&stocks->places, name_hash + kind, stocks->all.count + 1)) {
        free(stock);
        return NULL;
    }
    stock->kind = kind;
    return stocks->all.items[stocks->all.count++] = stock;
}

bool evr_stock_add(evr_stocks *stocks, evr_stock *stock, const evr_supply *supply)
{
    evr_buffer *supplies = &stock->supplies;
    if (stock->first_at > supplies->size / 2) {
        supplies->size -= stock->first_at;
        memmove(supplies->data, supplies->data + stock->first_at, supplies->size);
        stock->first_at = 0;
    }
    evr_buffer_add(supplies, supply, evr_supply_size(supply));
    if (supplies->failed)
        return false;
    stocks->held_bytes += evr_supply_size(supply);
    stocks->held_inputs += stock->kind == EVR_SUPPLY_INPUT;
    return true;
}

const evr_supply *evr_stock_after(const evr_stock *stock, const evr_supply *supply)
{
    const uint8_t *next = (const uint8_t *)supply + evr_supply_size(supply);
    return next < stock->supplies.data + stock->supplies.size ? (const evr_supply *)next : NULL;
}

/* The runs of the first supply, from where the reads have got. */
static evr_read_runs runs_of(const evr_stock *stock, const evr_supply *first)
{
    const evr_bytes data = evr_supply_data(first);
    const evr_bytes rest = {data.data + stock->scanned, data.size - stock->scanned};
    return (evr_read_runs){.scanner = {.rest = rest}, .run = stock->run};
}

static evr_read_result result_of(const evr_supply *supply, evr_read_run run)
{
    if (supply->kind == EVR_READ_BLOB)
        return (evr_read_result){supply->read.number, supply->read.error, supply->read.bits};
    return (evr_read_result){supply->read.number, run.error, run.bits};
}

void evr_stock_drop(evr_stocks *stocks, evr_stock *stock)
{
    const evr_supply *first = evr_stock_first(stock);
    if (stock->kind == EVR_SUPPLY_INPUT) {
        stocks->held_inputs--;
    } else if (stock->kind == EVR_READ_BLOB) {
        evr_buffer_clear(&stock->last_blob);
        evr_buffer_add(&stock->last_blob, evr_supply_data(first).data, first->data_size);
        stock->last = result_of(first, stock->run);
    } else {
        evr_read_runs runs = runs_of(stock, first);
        while (evr_read_runs_next(&runs)) {
        }
        stock->last = result_of(first, runs.run);
    }
    stock->first_at += evr_supply_size(first);
    stocks->held_bytes -= evr_supply_size(first);
    stock->taken = stock->scanned = 0;
    stock->run = (evr_read_run){0};
}

static evr_read_runs runs_at_next_read(const evr_stock *stock, const evr_supply *first)
{
    evr_read_runs runs = runs_of(stock, first);
    while (stock->kind != EVR_READ_BLOB && !runs.run.count && evr_read_runs_next(&runs)) {
    }
    return runs;
}

void evr_stock_take(evr_stocks *stocks, evr_stock *stock)
{
    const evr_supply *first = evr_stock_first(stock);
    const evr_read_runs runs = runs_at_next_read(stock, first);
    stock->scanned = first->data_size - runs.scanner.rest.size;
    stock->run = runs.run;
    stock->run.count -= runs.run.count > 0;
    stock->last = result_of(first, runs.run);
    if (++stock->taken >= first->read.count)
        evr_stock_drop(stocks, stock);
}

evr_read_result evr_stock_peek(const evr_stock *stock)
{
    const evr_supply *first = evr_stock_first(stock);
    return result_of(first, runs_at_next_read(stock, first).run);
}
