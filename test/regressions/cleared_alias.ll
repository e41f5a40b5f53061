; A zero stored as an integer also clears the float that another argument sees there.
; RUN: %fluxion_cc -O0 -Wno-override-module %s -o %t && %t

define double @clear_between(ptr %x, ptr %bytes) {
  %before = load double, ptr %x
  store i64 0, ptr %bytes
  %after = load double, ptr %x
  %five = fmul double %after, 5.0
  %sum = fadd double %before, %five
  ret double %sum
}

define i32 @main() {
  %x = alloca double
  %dx = alloca double
  store double 2.0, ptr %x
  store double 0.0, ptr %dx
  call void (...) @__enzyme_autodiff(ptr @clear_between, ptr %x, ptr %dx, ptr %x, ptr %dx)
  %slope = load double, ptr %dx
  %wrong = fcmp une double %slope, 1.0
  %status = zext i1 %wrong to i32
  ret i32 %status
}

declare void @__enzyme_autodiff(...)
