module model
  implicit none
contains
  real(8) function cube(x)
    real(8), intent(in) :: x(:)
    cube = x(1)**3
  end function
end module

program slope
  use fluxion
  use model
  implicit none
  print '(a, i0)', 'slope ', nint(derivative(cube, [2d0], [1d0]))
end program
