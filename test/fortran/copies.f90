! Floats that meet no arithmetic, and are only moved by Flang's runtime, keep their derivatives.
! RUN: %run_checks
#define MOVES(f) call seed; call pullback(f, point, dx, y, dy); call pushforward(f, point, direction, y, dy); call compare(#f, f)
#define BEGIN(f) subroutine f(x, y); real(8), intent(in) :: x(:); real(8), intent(out) :: y(:)
module model
  implicit none
  type :: particle
    real(8) :: x, v
  end type
  type :: tagged
    integer :: id = 0
    real(8) :: x
  end type
  type :: bag
    real(8) :: x
    integer, allocatable :: ids(:)
  end type
  type :: field
    real(8), allocatable :: u(:)
  end type
  type :: light_field
    real(4), allocatable :: u(:)
  end type
contains
  BEGIN(whole)
    y = x
  end subroutine

  BEGIN(shifted)
    type(particle) :: p(4)
    p%x = x
    p%v = 0
    p = cshift(p, 1)
    p = eoshift(p, -1, p(2))
    y = p%x
  end subroutine

  BEGIN(rearranged)
    type(tagged) :: p(4), m(2, 2)
    p%x = x
    m = transpose(reshape(p, [2, 2]))
    m = merge(m, spread(p(2:3), 1, 2), m%x > 0)
    p = unpack(pack(m, .true.), [.false., .true., .true., .true.], p)
    y = p%x
  end subroutine

  BEGIN(appended)
    type(particle) :: p(4)
    type(particle), allocatable :: list(:)
    integer :: i
    allocate (list(0))
    do i = 1, 4
      p(i)%x = x(i)
      p(i)%v = 0
      list = [p(i), list]
    end do
    p = list
    do i = 1, 4
      y(i) = p(i)%x
    end do
  end subroutine

  BEGIN(allocated_from)
    type(tagged) :: p(4)
    class(tagged), allocatable :: a(:), b(:)
    p%x = x
    allocate (a, source=p(4:1:-1))
    call move_alloc(a, b)
    y = b%x
  end subroutine

  BEGIN(transferred)
    type(particle) :: p(2)
    p = transfer(x, p)
    y = transfer(cshift(p, 1), y)
  end subroutine

  BEGIN(beside_integers)
    type(bag) :: p(4), q(4)
    integer :: i
    do i = 1, 4
      p(i)%x = x(i)
      p(i)%ids = [i]
    end do
    q = p(4:1:-1)
    do i = 1, 4
      y(i) = q(q(i)%ids(1))%x
    end do
  end subroutine

  BEGIN(owned)
    type(field) :: a, b
    a%u = x
    b = a
    y = b%u
  end subroutine

  subroutine explicit(x, y)
    real(4) :: x(2, 3), y(2, 3)
    y = cshift(x, 1)
  end subroutine

  subroutine assign(a, b)
    type(field) :: a, b
    b = a
  end subroutine

  subroutine assign_any(a, b)
    class(light_field), allocatable :: a, b
    b = a
  end subroutine
end module

program copies
  use checks
  use fluxion
  use model
  implicit none
  real(8), parameter :: weights(4) = [1, 10, 100, 1000]
  real(8) :: dx(4), y(4), dy(4)
  MOVES(whole)
  MOVES(shifted)
  MOVES(rearranged)
  MOVES(appended)
  MOVES(allocated_from)
  MOVES(transferred)
  MOVES(beside_integers)
  MOVES(owned)
  call explicit_shapes
  call derived_arguments
  call polymorphic_arguments
contains
  subroutine seed
    dx = 0
    dy = weights
  end subroutine

  ! Each y is one of the x, which all differ, so the values give the Jacobian away.
  subroutine compare(name, f)
    character(*), intent(in) :: name
    procedure(whole) :: f
    real(8) :: values(4), jacobian(4, 4)
    call f(point, values)
    jacobian = merge(1, 0, spread(values, 2, 4) == spread(point, 1, 4))
    if (all([y == values, dx == matmul(weights, jacobian), dy == matmul(jacobian, direction)])) return
    print *, 'wrong: ', name, y, dx, dy
    error stop
  end subroutine

  subroutine explicit_shapes
    real(4) :: a(6) = 7, da(6) = 1, b(6), db(6) = [1, 2, 3, 4, 5, 6]
    call fluxion__enzyme_autodiff(explicit, a, da, b, db)
    if (any(da /= [3, 2, 5, 4, 7, 6])) error stop 'explicit'
  end subroutine

  subroutine derived_arguments
    interface
      subroutine fields__enzyme_fwddiff(f, a, da, b, db)
        import :: field, assign
        procedure(assign) :: f
        type(field) :: a, da, b, db
      end subroutine
    end interface
    type(field) :: a, da, b, db
    a%u = point
    da%u = direction
    call fields__enzyme_fwddiff(assign, a, da, b, db)
    if (any(b%u /= point) .or. any(db%u /= direction)) error stop 'assign'
  end subroutine

  subroutine polymorphic_arguments
    interface
      subroutine classes__enzyme_fwddiff(f, a, da, b, db)
        import :: light_field, assign_any
        procedure(assign_any) :: f
        class(light_field), allocatable :: a, da, b, db
      end subroutine
    end interface
    class(light_field), allocatable :: a, da, b, db
    a = light_field([10, 20, 30])
    da = light_field([1, 2, 3])
    call classes__enzyme_fwddiff(assign_any, a, da, b, db)
    if (any(b%u /= a%u) .or. any(db%u /= da%u)) error stop 'assign_any'
  end subroutine
end program
