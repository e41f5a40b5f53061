// Models of MPI's calls. A rank cannot know which of its partner's floats are active, so all floats
// that are sent or received count as active.
#include "open_mpi.h"

#define NO_RULE(call)                                                                              \
  "'" #call                                                                                        \
  "' has active data, and a datatype or an operation that has no rule or is not a constant"

// A count of 1 keeps the analyses from taking a member of a struct for an array.
#define SHOW_FLOW(type)                                                                            \
  if (width == sizeof(type) && never) {                                                            \
    type elsewhere = sent ? -FX_SHOWN(type, sent, never * (count - 1)) : 0;                        \
    remote(&elsewhere);                                                                            \
    if (received)                                                                                  \
      FX_SHOWN(type, received, never * (count - 1)) = -elsewhere;                                  \
  }

static FX_INLINE void show_flow(int width, const void *sent, void *received, long count,
                                const char *refusal) {
  const long never = FX_NEVER;
  SHOW_FLOW(double)
  SHOW_FLOW(float)
  if (width < 0 && (varied(sent) || varied(received)))
    refuse(refusal, "write MPI_DOUBLE or MPI_FLOAT, and MPI_SUM, MPI_MIN or MPI_MAX, in the call");
}

static FX_INLINE int post(struct post call, const void *sent, void *received, const char *refusal) {
  call.width = datatype(call.type, NULL, NULL);
  show_flow(call.width, sent, received, call.count, refusal);
  fx_overwrite(received), fx_overwrite((void *)call.request);
  linear(fx_mpi_give, fx_mpi_take, inspect(fx_mpi_post, 0, &call, call.is_send ? sent : received));
  return call.error;
}

static FX_INLINE int complete(struct completion call) {
  fx_overwrite((void *)call.requests), fx_overwrite(call.index);
  fx_overwrite(call.is_done), fx_overwrite(call.status);
  linear(fx_mpi_take, fx_mpi_give, inspect(fx_mpi_complete, 0, &call));
  return call.error;
}

FX_INLINE int fx_model_MPI_Waitany(int count, handle *requests, int *index, struct status *status) {
  return complete((struct completion){count, requests, index, .status = status});
}

FX_INLINE int fx_model_MPI_Testany(int count, handle *requests, int *index, int *is_done,
                                   struct status *status) {
  return complete((struct completion){count, requests, index, is_done, status, 0});
}

FX_INLINE int fx_model_MPI_Wait(handle *request, struct status *status) {
  return fx_model_MPI_Waitany(1, request, &(int){0}, status);
}

FX_INLINE int fx_model_MPI_Test(handle *request, int *is_done, struct status *status) {
  return fx_model_MPI_Testany(1, request, &(int){0}, is_done, status);
}

FX_INLINE int fx_model_MPI_Waitall(int count, handle *requests, struct status *statuses) {
  for (int i = 0; i < count; i++)
    fx_model_MPI_Wait(requests + i, statuses ? statuses + i : NULL);
  return 0;
}

#define ENVELOPE int count, handle type, int peer, int tag, handle communicator
#define POST(is_send, is_blocking, request)                                                        \
  (struct post){is_send, is_blocking, 0, count, peer, tag, type, communicator, request, 0}

FX_INLINE int fx_model_MPI_Isend(const void *buffer, ENVELOPE, handle *request) {
  return post(POST(true, false, request), buffer, NULL, NO_RULE(MPI_Isend));
}

FX_INLINE int fx_model_MPI_Irecv(void *buffer, ENVELOPE, handle *request) {
  return post(POST(false, false, request), NULL, buffer, NO_RULE(MPI_Irecv));
}

FX_INLINE int fx_model_MPI_Send(const void *buffer, ENVELOPE) {
  handle request;
  const int error = post(POST(true, true, &request), buffer, NULL, NO_RULE(MPI_Send));
  return error ? error : fx_model_MPI_Wait(&request, NULL);
}

FX_INLINE int fx_model_MPI_Recv(void *buffer, ENVELOPE, struct status *status) {
  handle request;
  const int error = post(POST(false, true, &request), NULL, buffer, NO_RULE(MPI_Recv));
  return error ? error : fx_model_MPI_Wait(&request, status);
}

FX_INLINE int fx_model_MPI_Sendrecv(const void *sent, int sent_count, handle sent_type, int to,
                                    int sent_tag, void *received, ENVELOPE, struct status *status) {
  handle sending, receiving;
  int error = post(
      (struct post){true, true, 0, sent_count, to, sent_tag, sent_type, communicator, &sending, 0},
      sent, NULL, NO_RULE(MPI_Sendrecv));
  if (!error)
    error = post(POST(false, true, &receiving), NULL, received, NO_RULE(MPI_Sendrecv));
  return error ? error : fx_model_MPI_Wait(&receiving, status) + fx_model_MPI_Wait(&sending, NULL);
}

FX_INLINE int fx_model_MPI_Comm_free(handle *communicator) {
  fx_overwrite((void *)communicator);
  inspect(fx_mpi_free_communicator, 0, (void *)communicator);
  return 0;
}

static FX_INLINE void exchange(struct collective call, const void *sent, void *received, long count,
                               const char *refusal) {
  show_flow(call.width, sent, received, count, refusal);
  if (call.width > 0)
    linear(fx_mpi_forward, fx_mpi_backward, inspect(fx_mpi_exchange, 0, &call, sent, received));
}

#define H FX_HIDDEN
#define REDUCTION(pattern, root)                                                                   \
  (struct collective) {                                                                            \
    pattern, datatype(type, NULL, reduction), count, count, root, reduction, communicator          \
  }

FX_INLINE int fx_model_MPI_Bcast(void *buffer, int count, handle type, int root,
                                 handle communicator) {
  handle reduction = NULL;
  exchange(REDUCTION(BCAST, root), buffer, buffer, count, NO_RULE(MPI_Bcast));
  return MPI_Bcast(buffer, count, H(type), root, H(communicator));
}

FX_INLINE int fx_model_MPI_Reduce(const void *sent, void *received, int count, handle type,
                                  handle reduction, int root, handle communicator) {
  exchange(REDUCTION(REDUCE, root), sent, received, count, NO_RULE(MPI_Reduce));
  return MPI_Reduce(H(sent), received, count, H(type), H(reduction), root, H(communicator));
}

FX_INLINE int fx_model_MPI_Allreduce(const void *sent, void *received, int count, handle type,
                                     handle reduction, handle communicator) {
  exchange(REDUCTION(ALLREDUCE, 0), sent, received, count, NO_RULE(MPI_Allreduce));
  return MPI_Allreduce(H(sent), received, count, H(type), H(reduction), H(communicator));
}

#define DEFINE_MOVE(name, pattern, root, ...)                                                      \
  FX_INLINE int fx_model_##name(const void *sent, int sent_count, handle sent_type,                \
                                void *received, int count, handle type,                            \
                                __VA_OPT__(int __VA_ARGS__, ) handle communicator) {               \
    exchange((struct collective){pattern, datatype(sent_type, type, NULL), sent_count, count,      \
                                 root, NULL, communicator},                                        \
             sent, received, 2, NO_RULE(name));                                                    \
    return name(H(sent), sent_count, H(sent_type), received, count, H(type),                       \
                __VA_OPT__(__VA_ARGS__, ) H(communicator));                                        \
  }

DEFINE_MOVE(MPI_Gather, GATHER, root, root)
DEFINE_MOVE(MPI_Scatter, SCATTER, root, root)
DEFINE_MOVE(MPI_Allgather, ALLGATHER, 0)
DEFINE_MOVE(MPI_Alltoall, ALLTOALL, 0)
