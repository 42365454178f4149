/* Shortening what a C++ compiler or demangler calls a function or a type, to a name that is the
 * same for gcc and clang and does not change when code moves. */
#ifndef EVR_BASE_CXX_NAME_H
#define EVR_BASE_CXX_NAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    EVR_CXX_NAME_MAX = 200
};

typedef struct evr_cxx_name {
    /* "game::Player::on_hit": no return type, parameters, template arguments or unnamed namespace.
     * For a lambda it is the function that holds it, and may be empty. For what std::bind makes of
     * a member function it is the class, since the type says no more. */
    char path[EVR_CXX_NAME_MAX + 1];
    bool is_lambda;
    uint64_t order; /* among the lambdas of one function, later ones have a higher one */
} evr_cxx_name;

evr_cxx_name evr_cxx_name_of(const char *text, size_t size);

#endif
