#include "tools/symbols/lines.h"

#include "base/cxx_name.h"
#include "tools/symbols/modules.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>

/* What the debug information has for an address. */
typedef struct found_code {
    const char *symbol; /* as the linker spells it; or NULL */
    bool has_unit;
    Dwarf_Die unit;
    Dwarf_Addr at;    /* as the unit counts */
    const char *file; /* NULL if there is no line */
    int line;
    Dwarf_Die *scopes; /* innermost first; the caller frees them */
    int scope_count;
} found_code;

/* clang leaves out the index of addresses. */
static bool find_unit(Dwarf *debug, Dwarf_Addr at, Dwarf_Die *unit)
{
    if (dwarf_addrdie(debug, at, unit))
        return true;
    for (Dwarf_CU *each = NULL; dwarf_get_units(debug, each, &each, NULL, NULL, unit, NULL) == 0;)
        if (dwarf_haspc(unit, at) > 0)
            return true;
    return false;
}

static bool is_system_header(const char *file)
{
    return strstr(file, "/usr/include/") || strstr(file, "/usr/local/include/") ||
           strstr(file, "/include/c++/");
}

static bool get_number(Dwarf_Die *entry, unsigned name, Dwarf_Word *number)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), number) == 0;
}

static const char *build_folder(Dwarf_Die *unit)
{
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    return folder ? folder : "";
}

static const char *without_build_folder(Dwarf_Die *unit, const char *file)
{
    const char *folder = build_folder(unit);
    const size_t size = strlen(folder);
    if (size && strncmp(file, folder, size) == 0 && file[size] == '/')
        file += size + 1;
    return strncmp(file, "./", 2) == 0 ? file + 2 : file;
}

static void find_line(Dwfl_Module *module, uint64_t offset, found_code *code)
{
    Dwarf_Addr bias;
    Dwarf *debug = dwfl_module_getdwarf(module, &bias);
    code->has_unit = debug && find_unit(debug, offset - bias, &code->unit);
    if (!code->has_unit)
        return;
    code->at = offset - bias;
    Dwarf_Line *line = dwarf_getsrc_die(&code->unit, code->at);
    /* Line 0 marks code that the compiler has merged from several lines. */
    if (dwarf_lineno(line, &code->line) == 0 && code->line > 0)
        code->file = dwarf_linesrc(line, NULL, NULL);
}

static found_code find_code(const evr_code_address *address)
{
    found_code code = {0};
    Dwfl_Module *module = evr_debug_module_find(address);
    if (!module)
        return code;
    GElf_Sym symbol;
    GElf_Off inside;
    const char *name = dwfl_module_addrinfo(module, address->offset, &inside, &symbol, 0, 0, 0);
    /* In a stripped module, the nearest symbol is some other function's. */
    if (name && inside < symbol.st_size)
        code.symbol = name;
    find_line(module, address->offset, &code);
    return code;
}

static void find_scopes(found_code *code)
{
    Dwarf_Die *innermost = NULL;
    /* The first list follows an inlined function to where it was defined, not to its caller. */
    if (code->has_unit && dwarf_getscopes(&code->unit, code->at, &innermost) > 0)
        code->scope_count = dwarf_getscopes_die(innermost, &code->scopes);
    free(innermost);
}

/* Moves the file and line to the call, if the scope is an inlined one. */
static void leave_scope(found_code *code, Dwarf_Die *scope)
{
    Dwarf_Files *files;
    Dwarf_Word file, line;
    if (!get_number(scope, DW_AT_call_file, &file) || !get_number(scope, DW_AT_call_line, &line) ||
        dwarf_getsrcfiles(&code->unit, &files, NULL) != 0)
        return;
    code->file = dwarf_filesrc(files, file, NULL, NULL);
    code->line = (int)line;
}

evr_code_place evr_code_place_find(const evr_code_address *address)
{
    found_code code = find_code(address);
    if (code.file && is_system_header(code.file))
        find_scopes(&code);
    for (int i = 0; i < code.scope_count && code.file && is_system_header(code.file); i++)
        leave_scope(&code, &code.scopes[i]);
    free(code.scopes);
    return (evr_code_place){
        code.symbol, code.file ? without_build_folder(&code.unit, code.file) : NULL, code.line};
}

/* The result is the caller's to free. NULL if the name is not a C++ one. */
static char *demangle(const char *name)
{
    static void *runtime;
    if (strncmp(name, "_Z", 2) != 0 ||
        !(runtime || (runtime = dlopen("libstdc++.so.6", RTLD_LAZY))))
        return NULL;
    void *address = dlsym(runtime, "__cxa_demangle");
    char *(*function)(const char *, char *, size_t *, int *);
    memcpy(&function, &address, sizeof function);
    return function ? function(name, NULL, NULL, NULL) : NULL;
}

evr_site_detail evr_say_code_place(evr_buffer *out, const evr_code_address *address)
{
    const evr_code_place place = evr_code_place_find(address);
    if (place.file) {
        evr_buffer_printf(out, "%s:%d", place.file, place.line);
        return EVR_SITE_LINE;
    }
    if (!place.function)
        return EVR_SITE_UNKNOWN;
    char *plain = demangle(place.function);
    evr_buffer_printf(out, "%s in %s", plain ? plain : place.function, basename(address->module));
    free(plain);
    return EVR_SITE_FUNCTION;
}

/* It leaves out parameters, and what the compiler adds to a copy's name, such as ".cold". */
static void name_function(evr_stack_frame *frame, const char *symbol)
{
    char whole[4096];
    snprintf(whole, sizeof whole, "%.*s", (int)strcspn(symbol, ".@"), symbol);
    char *plain = demangle(whole);
    const evr_cxx_name name = plain ? evr_cxx_name_of(plain, strlen(plain)) : (evr_cxx_name){0};
    const char *path = plain ? name.path : whole;
    snprintf(frame->function, sizeof frame->function, "%.*s%s%s", EVR_CXX_NAME_MAX, path,
             name.is_lambda && *path ? "::" : "", name.is_lambda ? "lambda" : "");
    /* Some operators' signs have been taken for brackets. */
    char *kept = plain ? strstr(frame->function, "operator") : NULL;
    const char *sign = kept ? strstr(plain, "operator") + strlen("operator") : "";
    if (kept && strchr("<>([-", *sign) && !name.is_lambda)
        snprintf(kept, sizeof frame->function - (size_t)(kept - frame->function), "operator%.*s",
                 *sign == '(' ? 2 : (int)strspn(sign, "<>[]-=*"), sign);
    free(plain);
}

static const char *inlined_name(Dwarf_Die *scope)
{
    Dwarf_Attribute attribute;
    const char *name =
        dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
    name = name ? name : dwarf_diename(scope);
    return name ? name : "";
}

static int stop_at_evr_function(Dwarf_Die *function, void *is_found)
{
    const char *name = dwarf_diename(function);
    *(bool *)is_found = name && strncmp(name, "evr_", strlen("evr_")) == 0 &&
                        dwarf_hasattr(function, DW_AT_external) &&
                        !dwarf_hasattr(function, DW_AT_declaration);
    return *(bool *)is_found ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* Where evr is linked statically, only its names tell its code from the program's. */
static bool is_evr(found_code *code)
{
    bool is_found = code->symbol && strncmp(code->symbol, "evr_", strlen("evr_")) == 0;
    if (!is_found && code->has_unit && dwarf_srclang(&code->unit) == DW_LANG_C11)
        dwarf_getfuncs(&code->unit, stop_at_evr_function, &is_found, 0);
    return is_found;
}

static void add_frame(evr_buffer *out, found_code *code, evr_stack_frame frame,
                      const char *function)
{
    if (function)
        name_function(&frame, function);
    if (code->file)
        snprintf(frame.site, sizeof frame.site, "%s:%d",
                 without_build_folder(&code->unit, code->file), code->line);
    if (code->file && frame.kind == EVR_STACK_OWN) {
        if (strstr(code->file, "/evr/detail/") || strstr(code->file, "/evr/cxx"))
            frame.kind = EVR_STACK_EVR;
        else if (is_system_header(code->file))
            frame.kind = EVR_STACK_LIBRARY;
        else
            snprintf(frame.folder, sizeof frame.folder, "%s", build_folder(&code->unit));
    }
    evr_stack_add(out, &frame);
}

void evr_name_frames(evr_buffer *out, const evr_code_address *address, const evr_stack_frame *frame)
{
    found_code code = find_code(address);
    evr_stack_frame outer = *frame;
    if (is_evr(&code))
        outer.kind = EVR_STACK_EVR;
    evr_stack_frame inlined = outer;
    inlined.is_inlined = true;
    inlined.repeats = 0;
    if (code.file)
        find_scopes(&code);
    for (int i = 0; i < code.scope_count && dwarf_tag(&code.scopes[i]) != DW_TAG_subprogram; i++) {
        if (dwarf_tag(&code.scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        add_frame(out, &code, inlined, inlined_name(&code.scopes[i]));
        leave_scope(&code, &code.scopes[i]);
    }
    free(code.scopes);
    add_frame(out, &code, outer, code.symbol);
}
