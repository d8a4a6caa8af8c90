/* The header's functions. Each enters Go, unless the process is the child of a fork. */
#include "_cgo_export.h"

static const char forked_message[] =
    "schur cannot run in a process that was forked after its first use, since threads do not survive a fork; "
    "start such processes with spawn or forkserver";

static int forked;

#ifndef _WIN32
#include <pthread.h>

static void mark_child(void) { forked = 1; }

__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, mark_child); }
#endif

#define IN_GO(call) (forked ? schur_new_error(SCHUR_FAILED, forked_message, sizeof forked_message - 1) : (call))

static schur_error no_room = {SCHUR_NO_MEMORY, "there is no memory left, even for a message"};

schur_error *schur_new_error(int32_t code, const char *message, size_t length) {
  schur_error *error = calloc(1, sizeof *error + length + 1);
  if (!error) return &no_room;
  error->code = code;
  error->message = memcpy(error + 1, message, length);
  return error;
}

void schur_free(void *memory) {
  if (memory != &no_room) free(memory);
}

int32_t schur_interface(void) { return SCHUR_INTERFACE; }

schur_error *schur_release(schur_handle handle) { return IN_GO(goRelease(handle)); }

schur_error *schur_setenv(const char *name, const char *value) { return IN_GO(goSetenv((char *)name, (char *)value)); }

schur_error *schur_describe(const char *request, char **reply) { return IN_GO(goDescribe((char *)request, reply)); }

schur_error *schur_run(const char *request, const schur_buffer *buffers, size_t count, int64_t first_member, schur_handle token) {
  return IN_GO(goRun((char *)request, request ? strlen(request) : 0, (schur_buffer *)buffers, count, first_member, token));
}

schur_error *schur_fit(const char *request, const schur_buffer *buffers, size_t count, schur_handle token, char **reply) {
  return IN_GO(goFit((char *)request, (schur_buffer *)buffers, count, token, reply));
}

schur_error *schur_token(schur_handle *token) { return IN_GO(goToken(token)); }

schur_error *schur_cancel(schur_handle token) { return IN_GO(goCancel(token)); }

schur_error *schur_save(schur_handle state, schur_buffer *file) { return IN_GO(goSave(state, file)); }

schur_error *schur_load(const char *name, const char *type, const schur_buffer *file, schur_handle *state) {
  return IN_GO(goLoad((char *)name, (char *)type, (schur_buffer *)file, state));
}

schur_error *schur_allocate(int32_t card, size_t bytes, schur_handle *memory, uint64_t *address) {
  return IN_GO(goAllocate(card, bytes, memory, address));
}

schur_error *schur_download(int32_t card, const schur_buffer *to, const schur_buffer *from) {
  return IN_GO(goDownload(card, (schur_buffer *)to, (schur_buffer *)from));
}

schur_error *schur_retain(schur_handle handle) { return IN_GO(goRetain(handle)); }
