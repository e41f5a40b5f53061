module model
  use iso_c_binding
  implicit none
  interface
    real(c_double) function slope_of(f, x) bind(c, name="__enzyme_autodiff")
      import :: c_double, c_funptr
      type(c_funptr), value :: f
      real(c_double), value :: x
    end function
  end interface
contains
  real(c_double) function cube(x) bind(c)
    real(c_double), value :: x
    cube = x * x * x
  end function
end module

program slope
  use model
  implicit none
  print '(a, i0)', 'slope ', nint(slope_of(c_funloc(cube), 2.0_c_double))
end program
