! A model that stops the program names the request, in the words of the source.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: %flang -O0 %root/include/fluxion/fluxion.f90 %s -o program
! RUN: not --crash ./program 2>&1 | FileCheck %s
! CHECK: fluxion: the derivative of 'model::misfit': the shapes of the arguments of MATMUL do not fit
module model
  implicit none
  real(8), allocatable :: weights(:, :)
contains
  real(8) function misfit(x)
    real(8), intent(in) :: x(:)
    misfit = sum(matmul(weights, x))
  end function
end module

program main
  use fluxion
  use model
  real(8) :: x(3) = 1, dx(3) = 1
  allocate (weights(2, 2), source=1d0)
  print *, derivative(misfit, x, dx)
end program
