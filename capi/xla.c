/* For the Python package alone: lets a program that JAX has compiled call schur_run. The structures follow the binary
 * layout of XLA's foreign function interface, version 0.1 and later, as far as they are used. */
#include "private.h"

typedef struct extension {
  size_t size;
  int kind;
  struct extension *next;
  struct metadata *metadata; /* if it is of that kind */
} extension;

/* Every other structure starts so. */
#define HEADER \
  size_t size; \
  extension *extensions

typedef struct { HEADER; int major, minor; } version;
typedef struct metadata { size_t size; version version; uint32_t traits; } metadata;
typedef struct { HEADER; const char *message; int code; } error_arguments;
typedef struct { HEADER; version version; const void *internal; void *(*new_error)(error_arguments *); } services;
typedef struct { HEADER; int type; void *data; int64_t rank, *shape; } array;
typedef struct { HEADER; int64_t count; int *kinds; array **arrays; } arrays;
typedef struct { const char *start; size_t length; } text;
typedef struct { HEADER; int64_t count; int *kinds; text **names, **values; } attributes;
typedef struct { HEADER; const services *services; void *context; int stage; arrays operands, results; attributes attributes; } frame;

enum { metadata_extension = 1, text_attribute = 4 };
enum { invalid_argument = 3, resource_exhausted = 8, internal = 13 };
enum { int32_type = 4, uint8_type = 6, float32_type = 11, float64_type = 12 };

static schur_buffer as_buffer(const array *a) {
  size_t bytes = a->type == float64_type ? 8 : a->type == float32_type || a->type == int32_type ? 4 : a->type == uint8_type;
  for (int64_t axis = 0; axis < a->rank; axis++) bytes *= a->shape[axis];
  return (schur_buffer){a->data, bytes};
}

static void *fail(const frame *f, int code, const char *message) {
  return f->services->new_error(&(error_arguments){sizeof(error_arguments), NULL, message, code});
}

/* The request is the call's one attribute, and ends in a NUL. A member that fails is no error here. */
SCHUR_API void *schur_xla_handler(frame *f) {
  if (f->extensions && f->extensions->kind == metadata_extension) {
    f->extensions->metadata->version = (version){sizeof(version), NULL, 0, 1};
    f->extensions->metadata->traits = 0;
    return NULL;
  }
  const text *request = f->attributes.count == 1 && f->attributes.kinds[0] == text_attribute ? f->attributes.values[0] : NULL;
  if (!request || !memchr(request->start, 0, request->length)) return fail(f, invalid_argument, "schur's handler was given no request");

  int64_t operands = f->operands.count, count = operands + f->results.count;
  schur_buffer buffers[count];
  for (int64_t i = 0; i < count; i++) buffers[i] = as_buffer(i < operands ? f->operands.arrays[i] : f->results.arrays[i - operands]);

  schur_error *error = schur_run(request->start, buffers, count, 0, 0);
  void *failure = NULL;
  if (error && error->code != SCHUR_SOME_FAILED) {
    failure = fail(f, error->code == SCHUR_BAD_INPUT ? invalid_argument : error->code == SCHUR_NO_MEMORY ? resource_exhausted : internal, error->message);
  }
  schur_free(error);
  return failure;
}
