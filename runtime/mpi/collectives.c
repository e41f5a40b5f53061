// Derivatives of MPI's collectives. Each is a linear map from an input to an output, whose
// transpose is another collective. A minimum or a maximum is a sum in which, for each element, only
// the lowest rank that holds the extreme takes part.
#include "open_mpi.h"

#include <stdlib.h>
#include <string.h>

// How many blocks a rank has.
enum share { ONE, EACH, ONE_AT_ROOT, EACH_AT_ROOT, ONE_ELSEWHERE };

static const struct {
  enum share input, output;
  enum pattern transpose;
} patterns[] = {
    [BCAST] = {ONE_AT_ROOT, ONE_ELSEWHERE, REDUCE},
    [REDUCE] = {ONE, ONE_AT_ROOT, BCAST},
    [ALLREDUCE] = {ONE, ONE, ALLREDUCE},
    [GATHER] = {ONE, EACH_AT_ROOT, SCATTER},
    [SCATTER] = {EACH_AT_ROOT, ONE, GATHER},
    [ALLGATHER] = {ONE, EACH, REDUCE_SCATTER},
    [ALLTOALL] = {EACH, EACH, ALLTOALL},
};

struct exchange {
  struct collective call;
  const struct fx_tape *tape;
  struct fx_mail *mail;
  int rank, block;
  size_t inputs, outputs; // In floats.
  char *input, *output;   // Shadows, or null.
  int *winners;           // Null for a sum.
};

static handle type_of(const struct collective *call) {
  return call->width == sizeof(double) ? &ompi_mpi_double : &ompi_mpi_float;
}

// Returns a new buffer with the output, and frees the one with the input.
static char *run(const struct exchange *e, enum pattern pattern, char *from, size_t size) {
  handle type = type_of(&e->call), sum = &ompi_mpi_op_sum, all = e->call.communicator;
  const int n = e->block, root = e->call.root;
  if (pattern == BCAST)
    return MPI_Bcast(from, n, type, root, all), from;
  char *to = fx_mpi_zeros(e->tape, size);
  if (pattern == REDUCE)
    MPI_Reduce(from, to, n, type, sum, root, all);
  else if (pattern == ALLREDUCE || pattern == REDUCE_SCATTER)
    (pattern == ALLREDUCE ? MPI_Allreduce : MPI_Reduce_scatter_block)(from, to, n, type, sum, all);
  else if (pattern == GATHER || pattern == SCATTER)
    (pattern == GATHER ? MPI_Gather : MPI_Scatter)(from, n, type, to, n, type, root, all);
  else
    (pattern == ALLGATHER ? MPI_Allgather : MPI_Alltoall)(from, n, type, to, n, type, all);
  free(from);
  return to;
}

static void drop_losers(const struct exchange *e, char *floats) {
  for (size_t i = 0; e->winners && i < e->inputs; i++)
    if (e->winners[i] != e->rank)
      memset(floats + i * e->call.width, 0, e->call.width);
}

static size_t buffer_size(const struct exchange *e) {
  return (e->inputs > e->outputs ? e->inputs : e->outputs) * e->call.width;
}

void fx_mpi_forward(const struct exchange *e) {
  if (!e)
    return;
  char *floats = fx_mpi_zeros(e->tape, buffer_size(e));
  if (e->input)
    memcpy(floats, e->input, e->inputs * e->call.width);
  drop_losers(e, floats);
  floats = run(e, e->call.pattern, floats, buffer_size(e));
  if (e->output)
    memcpy(e->output, floats, e->outputs * e->call.width);
  free(floats);
  if (e->mail)
    fx_mpi_finish_step(e->mail);
}

void fx_mpi_backward(const struct exchange *e) {
  if (!e)
    return;
  char *floats = fx_mpi_zeros(e->tape, buffer_size(e));
  if (e->output) {
    memcpy(floats, e->output, e->outputs * e->call.width);
    memset(e->output, 0, e->outputs * e->call.width);
  }
  floats = run(e, patterns[e->call.pattern].transpose, floats, buffer_size(e));
  drop_losers(e, floats);
  fx_mpi_add(e->input, floats, e->inputs, e->call.width);
  free(floats);
  fx_mpi_finish_step(e->mail);
}

static void find_winners(const struct exchange *e, const char *own, int size) {
  const struct collective *call = &e->call;
  char *extremes = fx_mpi_zeros(e->tape, buffer_size(e));
  MPI_Allreduce(own, extremes, e->block, type_of(call), call->reduction, call->communicator);
  for (int i = 0; i < e->block; i++) {
    const bool holds = call->width == sizeof(double)
                           ? ((const double *)own)[i] == ((double *)extremes)[i]
                           : ((const float *)own)[i] == ((float *)extremes)[i];
    e->winners[i] = holds ? e->rank : size;
  }
  MPI_Allreduce(IN_PLACE, e->winners, e->block, &ompi_mpi_int, &ompi_mpi_op_min,
                call->communicator);
  free(extremes);
}

struct exchange *fx_mpi_exchange(struct fx_tape *tape, unsigned facts,
                                 const struct collective *call, const char *sent, char *input,
                                 const char *received, char *output) {
  int rank, size, is_inter;
  MPI_Comm_test_inter(call->communicator, &is_inter);
  if (is_inter)
    fx_fail(tape->request, "a collective on an intercommunicator has no derivative; merge its "
                           "groups with MPI_Intercomm_merge");
  MPI_Comm_rank(call->communicator, &rank);
  MPI_Comm_size(call->communicator, &size);
  const enum pattern pattern = call->pattern;
  const size_t is_root = rank == call->root;
  const size_t blocks[] = {1, size, is_root, is_root * size, !is_root};
  // Of the two counts, MPI ignores one at some ranks.
  const int block = (pattern == GATHER && !is_root) || (pattern == SCATTER && is_root)
                        ? call->sent
                        : call->received;
  if (block <= 0)
    return NULL;
  struct exchange e = {*call,
                       tape,
                       NULL,
                       rank,
                       block,
                       block * blocks[patterns[pattern].input],
                       block * blocks[patterns[pattern].output],
                       input,
                       received == IN_PLACE ? NULL : output,
                       NULL};
  if (sent == IN_PLACE) {
    const size_t skipped = pattern == GATHER || pattern == ALLGATHER ? (size_t)rank * block : 0;
    sent = received;
    e.input = output ? output + skipped * call->width : NULL;
  }

  const bool is_now = facts & FX_ONE_SWEEP;
  if (call->reduction && call->reduction != &ompi_mpi_op_sum) {
    e.winners = is_now ? fx_mpi_zeros(tape, block * sizeof(int))
                       : fx_tape_alloc(tape, block * sizeof(int), sizeof(void *));
    find_winners(&e, sent, size);
  }
  if (is_now) {
    fx_mpi_forward(&e);
    free(e.winners);
    return NULL;
  }
  e.mail = fx_mpi_announce_step(tape);
  return memcpy(fx_tape_alloc(tape, sizeof e, sizeof(void *)), &e, sizeof e);
}
