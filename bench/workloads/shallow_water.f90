! The wave energy after a dam break, as a function of the river bed: Lax-Friedrichs steps in array
! syntax, on allocatable and assumed-shape arrays.
module river
  use iso_c_binding
  implicit none
  integer(c_int), bind(c) :: enzyme_const

  interface
    subroutine reverse(f, marker, cells, bed, slopes) bind(c, name="__enzyme_autodiff")
      import
      type(c_funptr), value :: f
      integer(c_int) :: marker, cells
      real(c_double) :: bed(*), slopes(*)
    end subroutine

    real(c_double) function forward(f, marker, cells, bed, direction) bind(c, name="__enzyme_fwddiff")
      import
      type(c_funptr), value :: f
      integer(c_int) :: marker, cells
      real(c_double) :: bed(*), direction(*)
    end function
  end interface

contains

  subroutine advance(old, flux, new)
    real(c_double), intent(in) :: old(:), flux(:)
    real(c_double), intent(inout) :: new(:)
    integer :: n
    n = size(old)
    new(2:n - 1) = (old(:n - 2) + old(3:)) / 2 - 0.05d0 * (flux(3:) - flux(:n - 2))
  end subroutine

  real(c_double) function shallow_water(cells, bed) bind(c)
    integer(c_int), intent(in) :: cells
    real(c_double), intent(in) :: bed(cells)
    real(c_double), allocatable :: depth(:), flow(:), next_depth(:), next_flow(:)
    integer :: step
    depth = 1 - bed
    depth(:cells / 2) = depth(:cells / 2) + 0.5d0
    allocate (flow(cells), source=0d0)
    next_depth = depth
    next_flow = flow
    do step = 1, 100
      call advance(depth, flow, next_depth)
      call advance(flow, flow**2 / depth + 4.9d0 * depth**2, next_flow)
      depth = next_depth
      flow(2:cells - 1) = next_flow(2:cells - 1) &
                          - 0.49d0 * depth(2:cells - 1) * (bed(3:) - bed(:cells - 2))
    end do
    shallow_water = sum(flow**2 / depth) + dot_product(depth + bed, depth + bed)
  end function

  subroutine shallow_water_gradient(cells, bed, slopes) bind(c)
    integer(c_int) :: cells
    real(c_double) :: bed(*), slopes(*)
    call reverse(c_funloc(shallow_water), enzyme_const, cells, bed, slopes)
  end subroutine

  real(c_double) function shallow_water_jvp(cells, bed, direction) bind(c)
    integer(c_int) :: cells
    real(c_double) :: bed(*), direction(*)
    shallow_water_jvp = forward(c_funloc(shallow_water), enzyme_const, cells, bed, direction)
  end function
end module
