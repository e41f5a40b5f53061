! Finds where a rod is heated, how strongly, and how well it conducts, from three thermometers.
! docs/fortran.md says how to build it.
module rod_model
  use, intrinsic :: iso_fortran_env, only: real64
  implicit none
  integer, parameter :: cells = 24, readings = 10, sensors(3) = [5, 12, 20]
  real(real64), allocatable :: measured(:, :)

  type :: rod
    real(real64) :: conductivity
    real(real64), allocatable :: temperature(:), heating(:)
  end type

contains

  subroutine advance(bar)
    type(rod), intent(inout) :: bar
    associate (t => bar%temperature)
      t = t + 0.25_real64 * bar%conductivity * (eoshift(t, 1) - 2 * t + eoshift(t, -1)) + bar%heating
    end associate
  end subroutine

  ! The unknowns are the heater's place and power, and the conductivity.
  function simulate(unknowns) result(history)
    real(real64), intent(in) :: unknowns(:)
    real(real64) :: history(size(sensors), readings)
    type(rod) :: bar
    integer :: i, step
    bar%conductivity = unknowns(3)
    bar%heating = unknowns(2) / 25 * exp(-30 * ([(i, i=1, cells)] / real(cells, real64) - unknowns(1))**2)
    allocate (bar%temperature(cells), source=0.0_real64)
    do i = 1, readings
      do step = 1, 10
        call advance(bar)
      end do
      history(:, i) = bar%temperature(sensors)
    end do
  end function

  function misfit(unknowns)
    real(real64), intent(in) :: unknowns(:)
    real(real64) :: misfit
    misfit = sum((simulate(unknowns) - measured)**2) / size(measured)
  end function
end module

program fit_heat_source
  use fluxion
  use rod_model
  implicit none
  real(real64), parameter :: truth(3) = [0.35_real64, 1.2_real64, 0.8_real64]
  real(real64) :: unknowns(3), slopes(3), velocity(3)
  character(*), parameter :: row = '(a, " place ", f5.3, "  power ", f5.3, "  conductivity ", f5.3)'
  integer :: step

  measured = simulate(truth)
  unknowns = [0.5_real64, 1.0_real64, 1.0_real64]
  velocity = 0
  do step = 1, 1500
    slopes = 0
    call gradient(misfit, unknowns, slopes)
    velocity = 0.9_real64 * velocity - 0.02_real64 * slopes
    unknowns = unknowns + velocity
  end do
  print row, 'fitted:', unknowns
  print row, 'true:  ', truth
end program
