#include "platform/identity.h"

#include "base/assertion.h"
#include "base/escape.h"

#include <elf.h>
#include <link.h>
#include <string.h>

static char **arguments;
static int argument_count;

/* glibc passes main's arguments to constructors. This one runs before a session's. */
__attribute__((constructor(101))) static void remember_arguments(int count, char **values)
{
    argument_count = count;
    arguments = values;
}

void evr_identity_command(evr_buffer *out)
{
    for (int i = 0; i < argument_count && arguments[i]; i++)
        evr_buffer_add(out, arguments[i], strlen(arguments[i]) + 1);
}

static size_t aligned(size_t size, size_t alignment)
{
    EVR_ASSERT(alignment && !(alignment & (alignment - 1)));
    return (size + alignment - 1) & ~(alignment - 1);
}

/* An ELF note segment is a list of notes, each a header, a name and a value, padded to the
 * alignment. The build id is the value of one whose name is "GNU". */
static void add_id_from_notes(const uint8_t *notes, size_t size, size_t alignment, evr_buffer *out)
{
    ElfW(Nhdr) note;
    for (size_t at = 0; at + sizeof note <= size;) {
        memcpy(&note, notes + at, sizeof note);
        const size_t id_at = aligned(at + sizeof note + note.n_namesz, alignment);
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof "GNU" &&
            memcmp(notes + at + sizeof note, "GNU", sizeof "GNU") == 0)
            evr_escape_hex(out, (evr_bytes){notes + id_at, note.n_descsz});
        at = aligned(id_at + note.n_descsz, alignment);
    }
}

/* The first object is the executable, so this returns 1 to stop there. */
static int add_id_of_first_object(struct dl_phdr_info *object, size_t size, void *out)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            add_id_from_notes((const uint8_t *)(object->dlpi_addr + segment->p_vaddr),
                              segment->p_memsz, segment->p_align == 8 ? 8 : 4, out);
    }
    return 1;
}

void evr_identity_build_id(evr_buffer *out)
{
    dl_iterate_phdr(add_id_of_first_object, out);
}
