// What compiled.py hands to a compiled loop.
#pragma once

enum { kFilterSteps = 200, kDimensions = 3 };  // of a series, and of a Gaussian process's points

typedef struct {
  long first, end;  // the members to solve
  long n, m;
  long variant;  // which of the peer's ways to take
  double *in[8], *out[8], *work;
} Job;

// Each loop has its helpers inlined, since calls would show in the smallest problems.
#define LOOP __attribute__((flatten)) void
