; A declared derivative has its original's linkage and visibility, and a declaration imports the
; smallest one that covers the call.
; RUN: %fluxion_opt -passes=fluxion -S %s | FileCheck %s --implicit-check-not=private_one.fluxion1 \
; RUN:   --implicit-check-not='call ptr @elsewhere.fluxion1.vjp.ddd'

; CHECK-DAG: define hidden ptr @shy.fluxion1.vjp.dc(
; CHECK-DAG: define hidden ptr @shy.fluxion1.jvp.dc(
define hidden double @shy(double %x, double %y) !fluxion.differentiable !{!"wrt(0)"} {
  ret double %x
}

; CHECK-DAG: define weak_odr ptr @shared.fluxion1.vjp.d(
define weak_odr double @shared(double %x) !fluxion.differentiable !{!""} {
  ret double %x
}

define internal double @private_one(double %x) !fluxion.differentiable !{!""} {
  ret double %x
}

; CHECK-DAG: call ptr @elsewhere.fluxion1.vjp.ddc(
declare !fluxion.differentiable !{!""} !fluxion.differentiable !{!"wrt(0, 1)"} double @elsewhere(double, double, double)

define internal double @caller(double %x) !fluxion.differentiable !{!"emit(gradient: d_caller)"} {
  %y = call double @elsewhere(double 1.0, double %x, double 2.0)
  ret double %y
}
