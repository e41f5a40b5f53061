// One run of a random program, as the judge and the oracle exchange it.
#ifndef FLUXION_TEST_RANDOM_TRIAL_H
#define FLUXION_TEST_RANDOM_TRIAL_H

// The active numbers lie in one list: two arrays, the floats and the doubles of the items, and
// the scalar, which is an argument and then the result.
enum {
  LENGTH = 16,
  ITEMS = 3,
  FIRST_SINGLE = 2 * LENGTH,
  FIRST_DOUBLE = FIRST_SINGLE + ITEMS,
  SCALAR = FIRST_DOUBLE + ITEMS,
  NUMBERS,
  DIRECTIONS = 2
};

// How far a result may lie outside the oracle's first-order bound on rounding.
static const double SLACK = 16;

struct trial {
  int n, y_offset;
  double constants[LENGTH], values[NUMBERS], tangents[DIRECTIONS][NUMBERS];
};

struct outcome {
  double values[NUMBERS], tangents[DIRECTIONS][NUMBERS], errors[DIRECTIONS][NUMBERS];
  unsigned long features;
  int is_wild; // Some number grew so large that the run proves nothing.
};

#endif
