! A derivative stops where the runtime would call a procedure of a component, however deep it lies.
! RUN: rm -rf %t && mkdir %t && cd %t
! RUN: %flang -O0 %root/include/fluxion/fluxion.f90 %s -o program
! RUN: not --crash ./program nested 2>&1 | FileCheck %s --check-prefix=ASSIGNS
! RUN: not --crash ./program allocated 2>&1 | FileCheck %s --check-prefix=ASSIGNS
! RUN: not --crash ./program finalized 2>&1 | FileCheck %s --check-prefix=FINAL
! ASSIGNS: a Fortran type with a defined assignment cannot be differentiated here
! FINAL: a Fortran type with a final procedure cannot be differentiated
module model
  implicit none
  type :: doubling
    real(8) :: v
  contains
    procedure :: double
    generic :: assignment(=) => double
  end type
  type :: holder
    type(doubling) :: part
  end type
  type :: owner
    type(holder), allocatable :: parts(:)
  end type
  type :: resource
    real(8) :: v
  contains
    final :: release
  end type
  type :: user
    class(*), allocatable :: anything
  end type
contains
  elemental subroutine double(to, from)
    class(doubling), intent(inout) :: to
    class(doubling), intent(in) :: from
    to%v = 2 * from%v
  end subroutine

  subroutine release(r)
    type(resource) :: r
  end subroutine

  real(8) function nested(x)
    real(8), intent(in) :: x(:)
    type(holder) :: a, b
    a%part%v = x(1)
    b = a
    nested = b%part%v**2
  end function

  real(8) function owned(x)
    real(8), intent(in) :: x(:)
    type(owner) :: a, b
    allocate (a%parts(1))
    a%parts(1)%part%v = x(1)
    b = a
    owned = b%parts(1)%part%v**2
  end function

  real(8) function finalized(x)
    real(8), intent(in) :: x(:)
    type(user) :: a
    allocate (resource :: a%anything)
    finalized = x(1)**2
  end function
end module

program main
  use fluxion
  use model
  real(8) :: x(1) = 3, dx(1) = 1
  character(9) :: which
  call get_command_argument(1, which)
  if (which == 'nested') print *, derivative(nested, x, dx)
  if (which == 'allocated') print *, derivative(owned, x, dx)
  if (which == 'finalized') print *, derivative(finalized, x, dx)
end program
