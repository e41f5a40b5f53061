! Flang's regions, schedules, reductions, criticals and atomics, against a closed form.
! REQUIRES: flang
! RUN: mkdir -p %t.d
! RUN: %flang -fopenmp -O0 -module-dir %t.d %s -o %t && env OMP_NUM_THREADS=7 %t
! RUN: %flang -fopenmp -O2 -module-dir %t.d %s -o %t && env OMP_NUM_THREADS=2 %t
module model
  implicit none
  integer, parameter :: n = 200
contains
  subroutine energy(x, e) bind(c)
    real(8) :: x(n), e
    real(8) :: u(n), total, top, sum, product, t, scale
    integer :: i
    total = 0; top = -9; sum = 0; product = 1; scale = x(1)
    !$omp parallel private(t) firstprivate(scale)
    !$omp do
    do i = 1, n
      u(i) = scale * x(i)
    end do
    !$omp do schedule(dynamic, 3) reduction(+:total) reduction(max:top)
    do i = 1, n
      t = u(n + 1 - i)
      total = total + t * x(i)
      top = max(top, x(i))
      !$omp atomic
      sum = sum + t
      !$omp critical
      product = product * (1 + x(i) / n)
      !$omp end critical
    end do
    !$omp end parallel
    e = total + top + sum + product
  end subroutine
end module

program main
  use model
  use iso_c_binding
  implicit none
  interface
    subroutine reverse(f, x, dx, e, de) bind(c, name="__enzyme_autodiff")
      import
      type(c_funptr), value :: f
      real(8) :: x(n), dx(n), e, de
    end subroutine
    subroutine forward(f, x, dx, e, de) bind(c, name="__enzyme_fwddiff")
      import
      type(c_funptr), value :: f
      real(8) :: x(n), dx(n), e, de
    end subroutine
  end interface
  real(8) :: x(n), dx(n), want(n), e, de
  integer :: i, run
  x = [(sin(1.7d0 * i), i = 1, n)]
  want = 2 * x(1) * x(n:1:-1) + x(1) + product(1 + x / n) / (n + x)
  want(1) = want(1) + sum(x * x(n:1:-1)) + sum(x)
  want(maxloc(x, 1)) = want(maxloc(x, 1)) + 1
  do run = 1, 10
    dx = 0; de = 1
    call reverse(c_funloc(energy), x, dx, e, de)
    if (.not. all(abs(dx - want) < 1d-11)) error stop "wrong gradient"
    dx = x
    call forward(c_funloc(energy), x, dx, e, de)
    if (.not. abs(de - sum(x * want)) < 1d-11) error stop "wrong tangent"
  end do
end program
