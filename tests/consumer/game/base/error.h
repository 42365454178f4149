#error "evr took the project's header for its own"
