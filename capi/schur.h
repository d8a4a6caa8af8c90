/* The C interface to schur. Build the library with
 *
 *     go build -buildmode=c-shared -o libschur.so ./capi
 *
 * A call is a request in JSON, which has all but the numbers, and a list of buffers. docs/operations.md has the names.
 *
 *     const char *request = "{\"operation\": \"solve\", \"operands\": {\"a\": [1000,4,4], \"y\": [4]}}";
 *     schur_buffer buffers[] = {{a, sizeof a}, {y, sizeof y}, {x, sizeof x}, {logdet, sizeof logdet}, {status, sizeof status}};
 *     schur_error *error = schur_run(request, buffers, 5, 0, 0);
 *
 * Every function may be called from any thread, and none keeps a pointer that it is given. A wrong request, length or
 * handle, a lack of memory and a fault in schur are all errors, and do not end the process. So is any call in the child
 * of a fork, where Go's runtime cannot work. The library cannot be unloaded.
 */
#ifndef SCHUR_H
#define SCHUR_H

#include <stddef.h>
#include <stdint.h>

#ifndef SCHUR_API
#define SCHUR_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The version of this interface. It changes only if a program written for it would break: functions, operations, and
 * fields of requests and replies may be added. */
#define SCHUR_INTERFACE 1
SCHUR_API int32_t schur_interface(void);

enum {
  SCHUR_SOME_FAILED = 1, /* The results are written, and the statuses say which members are good. */
  SCHUR_BAD_INPUT = 2,   /* After this and the following, the results mean nothing. */
  SCHUR_NO_MEMORY = 3,
  SCHUR_CANCELLED = 4,
  SCHUR_FAILED = 5
};

/* Functions return NULL if all is well. */
typedef struct {
  int32_t code;
  const char *message; /* in UTF-8 */
} schur_error;

/* Frees an error or a reply. */
SCHUR_API void schur_free(void *memory);

/* A dense, row-major array, aligned for its elements. */
typedef struct {
  void *data;
  size_t bytes;
} schur_buffer;

/* Stands for a token, a state or memory on a card, until it is released. None is 0. */
typedef uint64_t schur_handle;
SCHUR_API schur_error *schur_release(schur_handle handle);

/* The library sees only the environment that the process began with, and what is set here before its first use. */
SCHUR_API schur_error *schur_setenv(const char *name, const char *value);

/* Checks a request, and says what buffers it takes. The request has these fields, of which the first two are needed.
 *
 *     operation    its name
 *     operands     each one's shape, by name. One more leading axis than it declares makes a batch
 *     parameters   each flag's value, by its name without the leading dashes
 *     type         "float64", the default, or "float32"
 *     wide         whether, under float32, a Gaussian process's coordinates and readings come in float64
 *     on_card      the operands that are in the memory of the backend's card. The results then are too, but for the status
 *     check        whether to check symmetry, triangles and covariances
 *     backend      "cpu", the default; "gonum", "cuda", "cuda:1" or "auto"
 *     threads      at most so many, or 0 for all
 *
 * The reply has "members", "batched", "whole" if the batch cannot be split, any "notes" on what may not be meant, and
 * the lists "operands" and "results". Each entry of those has a "name", one member's "shape", "on_card", and a "type":
 * float64, float32, int64, int32, uint8 or handle. A state, such as a fitted process, is one handle on the host for all its
 * members, with the shape that it was given as a result. */
SCHUR_API schur_error *schur_describe(const char *request, char **reply);

/* Performs a request, on the buffers for its operands and then for its results, in the reply's order. A result may
 * overlap an operand, at the cost of a copy. Member i takes the random numbers of member first_member + i. The token
 * may be 0. Requests are remembered by their text, so one that is repeated is not read again.
 *
 * On a card, the call waits for the default stream, and returns when the results are written. */
SCHUR_API schur_error *schur_run(const char *request, const schur_buffer *buffers, size_t count, int64_t first_member, schur_handle token);

/* Fits a Gaussian process to each group of a table, as docs/fit.md describes. The request has "x", the names of d
 * columns; "groups", their names, or null; the numbers of "readings" and of "targets"; the truths "errors", "dates" and
 * "elsewhere"; and "kernel", "trend", "periods", "log", "neighbours", "starts", "backend" and "threads".
 *
 * The buffers are float64, but for the groups' indices in int64. The readings have x[n,d], group[n], error[n] and y[n],
 * and the targets x[t,d], group[t], error[t] and room for estimates[t,8]. Without "errors", those two are empty.
 * The reply has what was "learnt", the names of the "estimates", "remarks", and "failures" if a group has failed. */
SCHUR_API schur_error *schur_fit(const char *request, const schur_buffer *buffers, size_t count, schur_handle token, char **reply);

/* Makes a token, and cancels the calls that have it. */
SCHUR_API schur_error *schur_token(schur_handle *token);
SCHUR_API schur_error *schur_cancel(schur_handle token);

/* Save a state as the bytes of an .npz file, which later releases and Go's package store read; free its data. Load one
 * into the host's memory, given the name of the result that it was, such as "process", and its type. */
SCHUR_API schur_error *schur_save(schur_handle state, schur_buffer *file);
SCHUR_API schur_error *schur_load(const char *name, const char *type, const schur_buffer *file, schur_handle *state);

/* Allocate memory in a card's primary context, and copy from any such memory to the host. */
SCHUR_API schur_error *schur_allocate(int32_t card, size_t bytes, schur_handle *memory, uint64_t *address);
SCHUR_API schur_error *schur_download(int32_t card, const schur_buffer *to, const schur_buffer *from);

#ifdef __cplusplus
}
#endif

#endif
