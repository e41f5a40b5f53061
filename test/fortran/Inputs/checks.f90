! Compares derivatives with central differences.
module checks
  implicit none
  real(8), parameter :: point(4) = [0.7d0, -1.3d0, 0.43d0, 2.11d0], direction(4) = [1, -2, 3, 5]
contains
  subroutine check(name, f, reverse, forward)
    character(*), intent(in) :: name
    interface
      real(8) function f(x)
        real(8), intent(in) :: x(:)
      end function
    end interface
    real(8), intent(in) :: reverse(4), forward
    real(8) :: wanted(4), step(4)
    integer :: i
    do i = 1, 4
      step = 0
      step(i) = 1d-4
      wanted(i) = (8 * (f(point + step) - f(point - step)) &
                   - f(point + 2 * step) + f(point - 2 * step)) / 12d-4
    end do
    if (all(abs([reverse - wanted, forward - sum(wanted * direction)]) &
            <= 1d-8 * max(1d0, maxval(abs(wanted))))) return
    print *, 'wrong: ', name, reverse, forward, 'should be', wanted, sum(wanted * direction)
    error stop
  end subroutine
end module
