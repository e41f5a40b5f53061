! Derived types with allocatable components, default values and type-bound procedures.
! RUN: %run_checks
#include "Inputs/check.inc"
module model
  implicit none
  type :: layer
    real(8), allocatable :: weights(:, :), bias(:)
    integer :: calls = 0
    real(8) :: gain = 1
  end type
  type :: particle
    integer :: id
    real(8) :: position(2), mass
  end type
  type :: network
    type(layer) :: first
    type(layer), allocatable :: others(:)
  end type
  type, abstract :: curve
  contains
    procedure(evaluate), deferred :: at
  end type
  abstract interface
    real(8) function evaluate(self, t)
      import :: curve
      class(curve), intent(in) :: self
      real(8), intent(in) :: t
    end function
  end interface
  type, extends(curve) :: wave
    real(8) :: frequency
  contains
    procedure :: at => wave_at
  end type
contains
  real(8) function wave_at(self, t)
    class(wave), intent(in) :: self
    real(8), intent(in) :: t
    wave_at = sin(self%frequency * t)
  end function

  real(8) function plain(x) result(y)
    real(8), intent(in) :: x(:)
    type(particle), allocatable :: cloud(:), more(:)
    integer :: i
    cloud = [(particle(i, x(i:i + 1), x(4) * i), i=1, 3)]
    allocate (more(4), source=cloud(2))
    more(:3) = cloud(3:1:-1)
    call move_alloc(more, cloud)
    y = sum(cloud%mass * cloud%position(2) * cloud%id)
  end function

  real(8) function deep(x) result(y)
    real(8), intent(in) :: x(:)
    type(network) :: net, copy
    allocate (net%first%weights(2, 2), source=x(1))
    net%first%bias = x(2:3)
    allocate (net%others(2))
    net%others(1) = net%first
    net%others(2) = layer(net%first%weights * 2, sin(net%first%bias), 3, x(4))
    copy = net
    net%others(2)%bias = 0
    y = sum(matmul(copy%others(1)%weights, copy%others(2)%bias)) * copy%others(2)%gain
    y = y * copy%others(1)%gain + sum(net%others(2)%bias)
  end function

  real(8) function dispatched(x) result(y)
    real(8), intent(in) :: x(:)
    class(curve), allocatable :: a, b
    allocate (a, source=wave(x(1)))
    b = wave(x(2))
    y = a%at(x(3)) * b%at(x(4))
    select type (a)
    type is (wave)
      y = y * a%frequency
    end select
  end function
end module

program derived_types
  use checks
  use fluxion
  use model
  implicit none
  real(8) :: dx(4)
  CHECK(plain)
  CHECK(deep)
  CHECK(dispatched)
end program
