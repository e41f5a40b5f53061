// Parallel code whose derivative could race or be wrong is an error.
// RUN: not %fluxion_cxx -fopenmp -O1 -c %s -o %t 2>&1 | FileCheck %s
#include "check.h"

#include <atomic>
#include <pthread.h>
#include <thread>

// CHECK-DAG: cannot differentiate 'task(double)'{{.*}}hands active data to a new thread or task
static double task(double x) {
  double y = 0;
#pragma omp parallel
#pragma omp single
#pragma omp task shared(y)
  y = x * x;
  return y;
}

// CHECK-DAG: cannot differentiate 'thread(double)'{{.*}}hands active data to a new thread or task
static double thread(double x) {
  double y = 0;
  std::thread([&] { y = x * x; }).join();
  return y;
}

static double input, output;

static void *square(void *) {
  output = input * input;
  return nullptr;
}

// CHECK-DAG: cannot differentiate 'through_globals(double)'{{.*}}'pthread_create' hands active data
static double through_globals(double x) {
  input = x;
  pthread_t other{};
  pthread_create(&other, nullptr, square, nullptr);
  pthread_join(other, nullptr);
  return output;
}

static thread_local double own;

// CHECK-DAG: cannot differentiate 'thread_private(double)'{{.*}}a thread-local variable holds active
static double thread_private(double x) {
#pragma omp parallel
  own += x;
  return own;
}

// CHECK-DAG: cannot differentiate 'broadcast(double)'{{.*}}'__kmpc_copyprivate' works on active data
static double broadcast(double x) {
  double sum = 0;
#pragma omp parallel reduction(+ : sum)
  {
    double copy = 0;
#pragma omp single copyprivate(copy)
    copy = x * x;
    sum += copy;
  }
  return sum;
}

// CHECK-DAG: cannot differentiate 'largest(double)'{{.*}}through an atomic operation
static double largest(double x) {
  std::atomic<double> top = 0;
#pragma omp parallel
  for (double seen = top; seen < x && !top.compare_exchange_weak(seen, x);) {
  }
  return top;
}

static double cubes(double x) {
  double sum = 0;
#pragma omp parallel reduction(+ : sum)
  sum += x * x * x;
  return sum;
}

// CHECK-DAG: a derivative of a derivative cannot pass through OpenMP
static double slope(double x) { return __enzyme_autodiff_double((void *)cubes, x); }

#define SLOPE(f) __enzyme_autodiff_double((void *)(f), x)

double slopes(double x) {
  return SLOPE(task) + SLOPE(thread) + SLOPE(through_globals) + SLOPE(thread_private) +
         SLOPE(broadcast) + SLOPE(largest) + SLOPE(slope);
}
