; A rule for one result of two serves the derivatives of that result, and the body serves the others.
; RUN: %fluxion_opt -passes=fluxion %s -o %t.bc && %cc -Wno-override-module %t.bc -o %t && %t
define { double, double } @both(double %x) !fluxion.differentiable !0 !fluxion.differentiable !1 !fluxion.differentiable !2 {
  %one = insertvalue { double, double } poison, double %x, 0
  %two = insertvalue { double, double } %one, double %x, 1
  ret { double, double } %two
}
!0 = !{!"results(1) transpose($1)", ptr @tenfold}
!1 = !{!"results(0) emit(gradient: d_first)"}
!2 = !{!"results(1) emit(gradient: d_second)"}
declare { double, double } @d_first(double, ptr)
declare { double, double } @d_second(double, ptr)

define double @tenfold(double %t) {
  %y = fmul double %t, 10.0
  ret double %y
}

@sum = global double 0.0

define i32 @main() {
  call { double, double } @d_first(double 2.0, ptr @sum)
  call { double, double } @d_second(double 2.0, ptr @sum)
  %slopes = load double, ptr @sum
  %wrong = fcmp une double %slopes, 11.0
  %status = zext i1 %wrong to i32
  ret i32 %status
}
