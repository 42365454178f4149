/* forge FILE SQL: edits a recording, and makes its checksums agree. */
#include "tests/fuzz/forge.h"

int main(int count, char **arguments)
{
    if (count != 3 || !edit(arguments[1], arguments[2]))
        return 1;
    forge_checksums(arguments[1]);
    return 0;
}
