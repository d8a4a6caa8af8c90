/* What the library's own C and Go files share. */
#ifndef SCHUR_PRIVATE_H
#define SCHUR_PRIVATE_H

#ifdef _WIN32
#define SCHUR_API __declspec(dllexport)
#endif

#include <stdlib.h>
#include <string.h>

#include "schur.h"

schur_error *schur_new_error(int32_t code, const char *message, size_t length);

/* Makes a handle outlast one more release. */
schur_error *schur_retain(schur_handle handle);

#endif
