/* Uses the C interface rightly, and in the wrong ways that it must survive. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "schur.h"

static void expect(schur_error *error, int32_t code, const char *words) {
  if (error) fprintf(stderr, "%d: %s\n", (int)error->code, error->message);
  assert(error && error->code == code && strstr(error->message, words));
  schur_free(error);
}

int main(void) {
  const char *request = "{\"operation\": \"solve\", \"operands\": {\"a\": [2,2,2], \"y\": [2]}}";
  double a[] = {4, 2, 2, 5, 4, 0, 0, 16}, y[] = {8, 12}, x[4], logdet[2];
  uint8_t status[2];
  schur_buffer buffers[] = {{a, sizeof a}, {y, sizeof y}, {x, sizeof x}, {logdet, sizeof logdet}, {status, sizeof status}};
  schur_buffer file;
  schur_handle token;
  char *reply;

  assert(schur_interface() == SCHUR_INTERFACE);
  assert(!schur_describe(request, &reply) && strstr(reply, "\"members\":2"));
  schur_free(reply);
  assert(!schur_run(request, buffers, 5, 0, 0));
  assert(x[1] > 1.999999 && x[1] < 2.000001 && x[3] > 0.749999 && x[3] < 0.750001 && !status[0] && !status[1]);

  a[4] = -1;
  expect(schur_run(request, buffers, 5, 0, 0), SCHUR_SOME_FAILED, "member 1");
  assert(!status[0] && status[1] == 1);

  assert(!schur_token(&token) && !schur_cancel(token));
  expect(schur_run(request, buffers, 5, 0, token), SCHUR_CANCELLED, "cancel");
  expect(schur_save(token, &file), SCHUR_BAD_INPUT, "is no state");
  assert(!schur_release(token));
  expect(schur_release(token), SCHUR_BAD_INPUT, "released");

  expect(schur_run(request, buffers, 4, 0, 0), SCHUR_BAD_INPUT, "there are 4 buffers");
  expect(schur_run(request, buffers, (size_t)-1, 0, 0), SCHUR_FAILED, "out of range");
  expect(schur_run(NULL, buffers, 5, 0, 0), SCHUR_BAD_INPUT, "null");
  expect(schur_run(request, NULL, 5, 0, 0), SCHUR_BAD_INPUT, "null");
  expect(schur_describe(request, NULL), SCHUR_BAD_INPUT, "null");
  expect(schur_fit("{\"x\": [\"t\"], \"readings\": 9}", buffers, 5, 0, &reply), SCHUR_BAD_INPUT, "wanted 8");
  buffers[2].bytes -= 8;
  expect(schur_run(request, buffers, 5, 0, 0), SCHUR_BAD_INPUT, "the buffer for x has 24 bytes");
  buffers[0].data = (char *)a + 1;
  expect(schur_run(request, buffers, 5, 0, 0), SCHUR_BAD_INPUT, "multiple of 8");
  buffers[0].data = NULL;
  expect(schur_run(request, buffers, 5, 0, 0), SCHUR_BAD_INPUT, "not null");

  expect(schur_describe("{\"operation\": ", &reply), SCHUR_BAD_INPUT, "cannot be read");
  expect(schur_describe("{\"operation\": \"guess\"}", &reply), SCHUR_BAD_INPUT, "no operation");
  expect(schur_describe("{\"operation\": \"cholesky\", \"operands\": {\"a\": [-2,-2]}}", &reply), SCHUR_BAD_INPUT, "negative");
  expect(schur_run("{\"operation\": \"cholesky\", \"operands\": {\"a\": [4294967296,4294967296]}}", buffers, 4, 0, 0), SCHUR_BAD_INPUT, "has 64 bytes");
  expect(schur_load("process", "float64", &buffers[1], &token), SCHUR_BAD_INPUT, "cannot be read");
  return 0;
}
