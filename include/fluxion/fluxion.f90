! Derivatives of Fortran procedures. Compile this file with the program, and give the plugin to each
! file that uses it. The module has only interfaces: the plugin replaces each call.
module fluxion
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  private
  public :: gradient, derivative, pullback, pushforward
  public :: fluxion__enzyme_autodiff, fluxion__enzyme_fwddiff, enzyme_const, enzyme_dup

  ! For procedures with any other arguments, none of them of assumed shape. In a call, enzyme_const
  ! goes before a constant argument, and each other argument is followed by its shadow.
  external :: fluxion__enzyme_autodiff, fluxion__enzyme_fwddiff
  integer, bind(c, name="enzyme_const") :: enzyme_const
  integer, bind(c, name="enzyme_dup") :: enzyme_dup

  abstract interface
    function objective(x) result(y)
      import :: real64
      real(real64), intent(in) :: x(:)
      real(real64) :: y
    end function

    subroutine mapping(x, y)
      import :: real64
      real(real64), intent(in) :: x(:)
      real(real64), intent(out) :: y(:)
    end subroutine
  end interface

  ! A shadow is addressed with the strides of its array, so both are made contiguous.

  ! Adds the gradient of f at x to dx.
  interface gradient
    subroutine gradient__enzyme_autodiff(f, x, dx)
      import :: real64, objective
      procedure(objective) :: f
      real(real64), contiguous, intent(in) :: x(:)
      real(real64), contiguous, intent(inout) :: dx(:)
    end subroutine
  end interface

  ! The derivative of f at x in the direction dx.
  interface derivative
    function derivative__enzyme_fwddiff(f, x, dx) result(dy)
      import :: real64, objective
      procedure(objective) :: f
      real(real64), contiguous, intent(in) :: x(:), dx(:)
      real(real64) :: dy
    end function
  end interface

  ! Computes y, adds the product of dy and the Jacobian to dx, and sets dy to zero.
  interface pullback
    subroutine pullback__enzyme_autodiff(f, x, dx, y, dy)
      import :: real64, mapping
      procedure(mapping) :: f
      real(real64), contiguous, intent(in) :: x(:)
      real(real64), contiguous, intent(inout) :: dx(:), y(:), dy(:)
    end subroutine
  end interface

  ! Computes y, and sets dy to the product of the Jacobian and dx.
  interface pushforward
    subroutine pushforward__enzyme_fwddiff(f, x, dx, y, dy)
      import :: real64, mapping
      procedure(mapping) :: f
      real(real64), contiguous, intent(in) :: x(:), dx(:)
      real(real64), contiguous, intent(inout) :: y(:), dy(:)
    end subroutine
  end interface
end module
