! Flang passes the lengths of strings, and sections of allocatable arrays, from within a region.
! REQUIRES: flang, openmp
! RUN: mkdir -p %t.d
! RUN: %flang -fopenmp -O1 -module-dir %t.d %s -lopenblas -o %t && env OMP_NUM_THREADS=3 %t
module model
  implicit none
  integer, parameter :: n = 6
contains
  ! The sum of the squares of the elements of a * transpose(a).
  subroutine energy(a, e) bind(c)
    use omp_lib
    real(8) :: a(n, n), e, total
    real(8), allocatable :: c(:, :)
    real(8), external :: ddot
    integer :: j
    allocate (c(n, n))
    total = 0
    !$omp parallel private(j) reduction(+:total) if (a(1, 1) < 9)
    do j = 1 + omp_get_thread_num(), n, omp_get_num_threads()
      call dgemv("No transpose", n, n, 1d0, a, n, a(j, 1), n, 0d0, c(1, j), 1)
      total = total + ddot(n, c(1, j), 1, c(1, j), 1)
    end do
    !$omp end parallel
    e = total
  end subroutine
end module

program main
  use model
  use iso_c_binding
  implicit none
  interface
    subroutine reverse(f, a, da, e, de) bind(c, name="__enzyme_autodiff")
      import
      type(c_funptr), value :: f
      real(8) :: a(n, n), da(n, n), e, de
    end subroutine
  end interface
  real(8) :: a(n, n), da(n, n), e, de
  integer :: i
  a = reshape([(sin(1.7d0 * i * i), i = 1, n * n)], [n, n])
  da = 0; de = 1
  call reverse(c_funloc(energy), a, da, e, de)
  if (.not. all(abs(da - 4 * matmul(matmul(a, transpose(a)), a)) < 1d-12)) error stop "wrong gradient"
end program
