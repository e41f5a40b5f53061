; One function for each row of the typing table. A is double, B is float.
; RUN: %fluxion_opt -passes=fluxion -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: %cc -O1 -Wno-override-module %t.ll %S/Inputs/typing.c -o %t && %t

; (A, B) -> R
; CHECK-DAG: define { double, ptr } @plain_jvp(double %0, float %1)
; CHECK-DAG: define double @plain_df(ptr %0, double %1, float %2)
; CHECK-DAG: define { double, ptr } @plain_vjp(double %0, float %1)
; CHECK-DAG: define { double, float } @plain_pb(ptr %0, double %1)
; CHECK-DAG: define { double, double } @plain_forward(double %0, double %1, float %2, float %3)
; CHECK-DAG: define double @plain_gradient(double %0, ptr %1, float %2, ptr %3)
define double @plain(double %a, float %b) !fluxion.differentiable !0 {
  %wide = fpext float %b to double
  %r = fmul double %a, %wide
  ret double %r
}
!0 = !{!"emit(jvp: plain_jvp, differential: plain_df, vjp: plain_vjp, pullback: plain_pb) emit(pushforward: plain_forward, gradient: plain_gradient)"}

; (A, inout B) -> void, first with B outside of wrt and then inside
; CHECK-DAG: define float @out_df(ptr %0, double %1)
; CHECK-DAG: define double @out_pb(ptr %0, float %1)
; CHECK-DAG: define void @inout_df(ptr %0, double %1, ptr %2)
; CHECK-DAG: define double @inout_pb(ptr %0, ptr %1)
define void @scale(double %a, ptr %b) !fluxion.differentiable !1 !fluxion.differentiable !2 {
  %old = load float, ptr %b
  %by = fptrunc double %a to float
  %new = fmul float %old, %by
  store float %new, ptr %b
  ret void
}
!1 = !{!"wrt(0) inout(1: float) emit(jvp: out_jvp, differential: out_df, vjp: out_vjp, pullback: out_pb)"}
!2 = !{!"wrt(0, 1) inout(1: float) emit(jvp: inout_jvp, differential: inout_df, vjp: inout_vjp, pullback: inout_pb)"}

; (A, inout B, inout C) -> (R, S), and then with only S and C as results
; CHECK-DAG: define { double, double } @several_df(ptr %0, double %1, ptr %2, ptr %3)
; CHECK-DAG: define double @several_pb(ptr %0, double %1, double %2, ptr %3, ptr %4)
; CHECK-DAG: define double @some_pb(ptr %0, double %1, ptr %2, ptr %3)
define { double, double } @several(double %a, ptr %b, ptr %c) !fluxion.differentiable !3 !fluxion.differentiable !4 {
  %b0 = load double, ptr %b
  %c0 = load double, ptr %c
  %ab = fmul double %a, %b0
  %ac = fmul double %a, %c0
  store double %c0, ptr %b
  store double %ab, ptr %c
  %r = insertvalue { double, double } poison, double %ab, 0
  %rs = insertvalue { double, double } %r, double %ac, 1
  ret { double, double } %rs
}
!3 = !{!"inout(1: double, 2: double) emit(jvp: several_jvp, differential: several_df, vjp: several_vjp, pullback: several_pb)"}
!4 = !{!"inout(1: double, 2: double) results(1, 3) emit(vjp: some_vjp, pullback: some_pb)"}

; A method (self, A) -> R, whose result is in memory
; CHECK-DAG: define double @method_df(ptr %0, float %1, double %2)
; CHECK-DAG: define { float, double } @method_pb(ptr %0, double %1)
define void @method(ptr sret({ i64, double }) %result, double %self, float %a) !fluxion.differentiable !5 {
  %wide = fpext float %a to double
  %r = fmul double %self, %wide
  store i64 7, ptr %result
  %member = getelementptr { i64, double }, ptr %result, i32 0, i32 1
  store double %r, ptr %member
  ret void
}
!5 = !{!"self(1) emit(jvp: method_jvp, differential: method_df, vjp: method_vjp, pullback: method_pb)"}

; A mutating method (inout self, A) -> void
; CHECK-DAG: define void @mutating_df(ptr %0, double %1, ptr %2)
; CHECK-DAG: define double @mutating_pb(ptr %0, ptr %1)
define void @mutating(ptr %self, double %a) !fluxion.differentiable !6 {
  %second = getelementptr { double, double }, ptr %self, i32 0, i32 1
  %old = load double, ptr %second
  %new = fmul double %old, %a
  store double %new, ptr %self
  ret void
}
!6 = !{!"self(0) inout(0: {double, double}) emit(jvp: mutating_jvp, differential: mutating_df, vjp: mutating_vjp, pullback: mutating_pb)"}

; IR that calls a derivative declares it. C cannot take this result, and so gets only the map.
declare { { double, double }, ptr } @several_jvp(double, ptr, ptr)
declare { { double, double }, ptr } @several_vjp(double, ptr, ptr)
declare { { double, double }, ptr } @some_vjp(double, ptr, ptr)
define ptr @several_map(i1 zeroext %reverse, i1 zeroext %some, double %a, ptr %b, ptr %c) {
  %backward = select i1 %some, ptr @some_vjp, ptr @several_vjp
  %first = select i1 %reverse, ptr %backward, ptr @several_jvp
  %both = call { { double, double }, ptr } %first(double %a, ptr %b, ptr %c)
  %map = extractvalue { { double, double }, ptr } %both, 1
  ret ptr %map
}
