; Markers as metadata strings, as other front ends write them.
; RUN: %fluxion_opt -passes=fluxion %s | lli
define double @scaled(double %x, double %by) {
  %y = fmul double %x, %by
  ret double %y
}

declare double @__enzyme_autodiff(ptr, ...)

define i32 @main() {
  %slope = call double (ptr, ...) @__enzyme_autodiff(ptr @scaled, metadata !"enzyme_out", double 2.0, metadata !"enzyme_const", double 3.0)
  %wrong = fcmp une double %slope, 3.0
  %status = zext i1 %wrong to i32
  ret i32 %status
}
