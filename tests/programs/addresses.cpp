/* usage: addresses USE ALLOCATOR HISTORY COUNT SIZE [OTHER_SIZE]
 *
 * Makes COUNT objects, whose sizes take turns, and checks something that USE works out from them.
 * HISTORY is what the heap has been through first. The words are the quoted ones below. */
#include "evr.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <set>
#include <string_view>
#include <thread>
#include <vector>

using objects = std::vector<void *>;

static void *allocate(std::string_view allocator, size_t size)
{
    if (allocator == "new")
        return new char[size];
    if (allocator == "calloc")
        return calloc(1, size);
    if (allocator == "realloc")
        return realloc(malloc(1), size);
    if (allocator == "aligned")
        return operator new(size, std::align_val_t(256));
    void *object = nullptr;
    if (allocator == "thread")
        std::thread([&] { object = malloc(size); }).join();
    return object ? object : malloc(size);
}

static void age_heap(std::string_view history)
{
    static objects older(history == "fresh" ? 0 : 200000);
    for (size_t i = 0; i < older.size(); i++)
        older[i] = malloc(8 + i % 120);
    for (size_t i = 0; i < older.size(); i++) {
        if (history == "emptied" || (history == "holed" && i % 2))
            free(older[i]);
    }
}

static std::vector<size_t> result_of(std::string_view use, const objects &all)
{
    std::vector<size_t> order(all.size());
    std::iota(order.begin(), order.end(), 0);
    if (use == "last")
        return {std::less<>()(all[all.size() - 2], all.back())};
    if (use == "set")
        return {*std::set<void *>(all.begin(), all.end()).begin() == all[0],
                *std::set<void *>(all.begin(), all.end()).rbegin() == all[0]};
    if (use == "sort")
        std::sort(order.begin(), order.end(),
                  [&](size_t a, size_t b) { return std::less<>()(all[a], all[b]); });
    for (size_t i = 0; use == "hash" && i < all.size(); i++)
        order[i] = reinterpret_cast<uintptr_t>(all[i]) / 16 % 16;
    return order;
}

int main(int count, char **words)
{
    if (count < 6)
        return 2;
    static objects all(strtoul(words[4], nullptr, 10));
    age_heap(words[3]);
    for (size_t i = 0; i < all.size(); i++)
        all[i] = allocate(words[2], strtoul(words[i % 2 ? count - 1 : 5], nullptr, 10));
    const std::vector<size_t> result = result_of(words[1], all);
    EVR_CHECK_BYTES("result", result.data(), result.size() * sizeof(size_t));
}
