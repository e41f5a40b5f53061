! An allocatable keeps its bounds and its place unless the shape or the dynamic type changes.
! RUN: %run_checks
#include "Inputs/check.inc"
module model
  implicit none
  type :: cell
    real(8) :: u
  end type
  type, extends(cell) :: heavy_cell
    real(8) :: mass = 3
  end type
  type :: material
    class(cell), allocatable :: law
  end type
contains
  real(8) function bounds(x) result(y)
    real(8), intent(in) :: x(:)
    class(cell), allocatable :: a(:), b(:), c(:)
    allocate (a(0:3), b(4))
    allocate (heavy_cell :: c(-1:2))
    b%u = x
    c%u = x**2
    a = b
    y = a(1)%u
    a = c
    y = y * a(1)%u
    a = b(2:)
    y = y + a(1)%u**3
  end function

  real(8) function associated_target(x) result(y)
    real(8), intent(in) :: x(:)
    class(cell), allocatable, target :: a
    class(cell), pointer :: p
    a = cell(x(1))
    p => a
    a = cell(x(2) * x(3))
    y = p%u * x(4)
  end function

  real(8) function polymorphic_component(x) result(y)
    real(8), intent(in) :: x(:)
    type(material) :: steel, copy
    allocate (steel%law, source=heavy_cell(x(1), x(2)))
    copy = steel
    steel%law%u = x(3)
    y = copy%law%u**2 * steel%law%u
  end function

  real(8) function shifted_from_zero(x) result(y)
    real(8), intent(in) :: x(:)
    real(8), allocatable :: u(:), next(:)
    allocate (u(0:3))
    u = x
    next = cshift(u, 1)
    y = next(1)**2 * next(4)
  end function
end module

program assignment
  use checks
  use fluxion
  use model
  implicit none
  real(8) :: dx(4)
  CHECK(bounds)
  CHECK(associated_target)
  CHECK(polymorphic_component)
  CHECK(shifted_from_zero)
end program
