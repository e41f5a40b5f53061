! NORM2 has second derivatives where its first elements are zero, and a slope at any magnitude.
! RUN: %run_checks
module model
  use fluxion
  implicit none
contains
  real(8) function length(x)
    real(8), intent(in) :: x(:)
    length = norm2(x)
  end function

  real(8) function along_columns(x)
    real(8), intent(in) :: x(:)
    along_columns = sum(norm2(reshape(x, [3, 1]), dim=1))
  end function

  subroutine slopes(x, g)
    real(8), intent(in) :: x(:)
    real(8), intent(out) :: g(:)
    real(8) :: other(3)
    g = 0
    other = 0
    call gradient(length, x, g)
    call gradient(along_columns, x, other)
    g = (g + other) / 2
  end subroutine
end module

program norms
  use model
  implicit none
  real(8), parameter :: x(3) = [0, 0, 2], v(3) = [1, 3, 5], sides(3) = [0, -3, 4]
  real(8) :: g(3), hv(3), seed(3)
  integer :: power
  call pushforward(slopes, x, v, g, hv)
  if (any(hv /= [0.5d0, 1.5d0, 0d0])) error stop 'forward over reverse'
  hv = 0
  seed = v
  call pullback(slopes, x, hv, g, seed)
  if (any(hv /= [0.5d0, 1.5d0, 0d0])) error stop 'reverse over reverse'

  do power = -300, 300, 50
    call slopes(sides * 10d0**power, g)
    if (.not. all(abs(g - sides / 5) < 1d-15)) error stop 'magnitudes'
  end do
  call slopes(0 * x, g)
  if (any(g /= 0)) error stop 'origin'
end program
