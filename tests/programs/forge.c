/* forge FILE SQL: edits a recording, and makes its checksums agree.
 * forge FILE: makes it one of format 1. */
#include "tests/fuzz/forge.h"

int main(int count, char **arguments)
{
    if (count < 2 ||
        !(count == 2 ? edit_into_format_1(arguments[1]) : edit(arguments[1], arguments[2])))
        return 1;
    forge_checksums(arguments[1]);
    return 0;
}
