/* For the Python package alone: lends memory on a card by DLPack. The borrower may return it on any thread, with an
 * exception pending or after the interpreter has gone, so that cannot be left to Python. */
#include "private.h"

/* DLManagedTensor, and room for its shape and strides. */
typedef struct tensor {
  uint64_t data;
  int32_t device_type, device_id;
  int32_t rank;
  uint8_t type_code, bits;
  uint16_t lanes;
  int64_t *shape, *strides;
  uint64_t byte_offset;
  schur_handle memory; /* the producer's context */
  void (*deleter)(struct tensor *);
  int64_t lengths[];
} tensor;

enum { cuda_device = 2 };

static void give_back(tensor *t) {
  schur_free(schur_release(t->memory));
  free(t);
}

/* Returns a dense tensor that keeps the memory alive, or NULL. */
SCHUR_API tensor *schur_dlpack_tensor(schur_handle memory, uint64_t address, int32_t card, uint8_t type_code, uint8_t bits, int32_t rank,
                                      const int64_t *shape) {
  tensor *t = malloc(sizeof *t + 2 * rank * sizeof *shape);
  schur_error *error = t ? schur_retain(memory) : NULL;
  if (!t || error) {
    schur_free(error);
    free(t);
    return NULL;
  }
  *t = (tensor){address, cuda_device, card, rank, type_code, bits, 1, t->lengths, t->lengths + rank, 0, memory, give_back};
  for (int64_t axis = rank - 1, stride = 1; axis >= 0; stride *= shape[axis--]) {
    t->shape[axis] = shape[axis];
    t->strides[axis] = stride;
  }
  return t;
}

/* PyCapsule_IsValid and PyCapsule_GetPointer, which the package sets, since the library is not linked to Python. */
SCHUR_API int (*schur_capsule_is_valid)(void *capsule, const char *name) = NULL;
SCHUR_API void *(*schur_capsule_pointer)(void *capsule, const char *name) = NULL;

/* A capsule keeps a pointer to its name, and a consumer changes that when it takes the tensor over. */
SCHUR_API const char schur_capsule_name[] = "dltensor";

SCHUR_API void schur_capsule_destructor(void *capsule) {
  if (schur_capsule_is_valid(capsule, schur_capsule_name)) give_back(schur_capsule_pointer(capsule, schur_capsule_name));
}
