! Array expressions, sections and the intrinsic functions on arrays.
! RUN: %run_checks
#include "Inputs/check.inc"
module model
  implicit none
  real(8) :: scale = 2, scratch(4)
  real(8), allocatable :: work(:)
contains
  real(8) function reductions(x) result(y)
    real(8), intent(in) :: x(:)
    y = sum(x * x) + dot_product(x, sin(x)) + product(x) + maxval(x) * minval(x) + norm2(x)
    y = y + sum(x, mask=x > 0) * x(maxloc(x, 1)) + sum(x(1:4:2)) * count(x > 0)
    y = y + mod(x(4), x(1)) * modulo(x(2), x(3)) + x(1)**3 + x(2)**size(x) + sign(x(1), x(2))
    if (any(x > 100) .or. all(x < 0)) y = 0
    y = y + abs(sum(exp(cmplx(x, x(4:1:-1), 8))))
  end function

  real(8) function conversions(x) result(y)
    real(8), intent(in) :: x(:)
    real(8) :: parts(2)
    character(20) :: text
    parts = transfer(cmplx(x(1), x(2), 8)**(-size(x) - 1), parts)
    y = parts(1) * parts(2)
    text = '2.5 /'
    read (text, *) parts(1), parts(2)
    y = y + product(parts) * index(text, '.')
  end function

  real(8) function matrices(x) result(y)
    real(8), intent(in) :: x(:)
    real(8) :: a(2, 2)
    real(8), allocatable :: b(:, :), v(:)
    a = reshape(x, [2, 2])
    b = matmul(a, transpose(a)) + reshape(x(2:), [2, 2], pad=[x(1)], order=[2, 1])
    b = matmul(transpose(b), a) + spread(x(1:2), 1, 2) * cshift(a, 1, dim=2)
    v = matmul(b, x(3:4))
    v = matmul(v, a) + sum(a, dim=1) + maxval(a, dim=2)
    v = [v, x(1), x(3:2:-1)]
    v = cshift(v, 1) * eoshift(v, 2, x(4))
    v(2:) = v(:4)
    v = pack(v, v > v(1))
    y = sum(sin(v / 50)) + sum(unpack(x, x > 0, 1d0)**2)
  end function

  subroutine square(v, n)
    integer, intent(in) :: n
    real(8), intent(inout) :: v(n)
    real(8) :: automatic(n)
    automatic = v
    v = automatic * v
  end subroutine

  real(8) function variables(x) result(y)
    real(8), intent(in) :: x(:)
    real(8), pointer :: p(:), odd(:)
    character(20) :: text
    scratch = x * scale
    work = scratch(4:1:-1)
    where (work > 0) work = work * x
    allocate (p(4))
    p = work
    odd => p(1:4:2)
    call square(odd, 2)
    write (text, '(f8.3)') p(1)
    if (len_trim(text) == 0) stop 'nothing was written'
    if (x(1) > 100) print *, x
    y = dot_product(p, scratch)
    deallocate (p)
  end function

  ! The second call overwrites what the first has read, under the name of another dummy.
  subroutine advance(from, to)
    real(8), intent(in) :: from(:)
    real(8), intent(out) :: to(:)
    integer :: i
    do i = 1, size(from)
      to(i) = sin(from(i)) * from(1 + mod(i, size(from)))
    end do
  end subroutine

  real(8) function swapped(x) result(y)
    real(8), intent(in) :: x(:)
    real(8) :: a(size(x)), b(size(x))
    integer :: step
    a = x
    do step = 1, size(x)
      call advance(a + 1, b)
      call advance(b, a)
    end do
    y = sum(a)
  end function
end module

program arrays
  use checks
  use fluxion
  use model
  implicit none
  real(8) :: dx(4), y(4), dy(4), tangent(4), strided(8)
  CHECK(reductions)
  CHECK(conversions)
  CHECK(matrices)
  CHECK(variables)
  CHECK(swapped)

  call pushforward(advance, point, direction, y, tangent)
  dy = point
  strided = 0
  call pullback(advance, point, strided(::2), y, dy)
  if (abs(sum(tangent * point) - sum(strided(::2) * direction)) > 1d-12) error stop 'transposes'
  if (abs(tangent(1) - cos(point(1)) * point(2) + 2 * sin(point(1))) > 1d-12) error stop 'tangent'

  dx = 0
  dy = 1
  y = point
  call fluxion__enzyme_autodiff(square, y, dy, enzyme_const, 4)
  if (any(dy /= 2 * point)) error stop 'explicit shape'
end program
