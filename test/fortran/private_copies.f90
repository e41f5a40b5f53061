! Each thread gets a deep copy of a firstprivate variable.
! REQUIRES: llvm-22, openmp
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: %flang -O0 -fopenmp %root/include/fluxion/fluxion.f90 %s -o O0 && ./O0
! RUN: %flang -O2 -fopenmp %root/include/fluxion/fluxion.f90 %s -o O2 && ./O2
module model
  implicit none
  type :: state
    real(8), allocatable :: v(:)
  end type
contains
  subroutine squares(x, y)
    real(8), intent(in) :: x(:)
    real(8), intent(out) :: y(:)
    type(state) :: s
    integer :: i
    s%v = x
    !$omp parallel do firstprivate(s) num_threads(2)
    do i = 1, 2
      y(i) = s%v(i) * x(i)
    end do
  end subroutine
end module

program main
  use fluxion
  use model
  real(8) :: x(2) = [3, 4], dx(2) = 0, y(2), dy(2) = [1, 10]
  call pullback(squares, x, dx, y, dy)
  if (any(dx /= [6, 80])) error stop
end program
