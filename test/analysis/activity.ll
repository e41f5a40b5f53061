; A value is active if it depends on an active input and the result depends on it.
; RUN: %fluxion_opt -passes='print<fluxion-activity>' -disable-output %s 2>&1 | FileCheck %s

define double @f(double %x, i32 %n) {
; CHECK:      %scale{{.*}} = sitofp
; CHECK-NEXT:   constant
  %scale = sitofp i32 %n to double
; CHECK:      %product{{.*}} = fmul
; CHECK-NEXT:   active double@0
  %product = fmul double %x, %scale
; CHECK:      %compared{{.*}} = fadd
; CHECK-NEXT:   constant
  %compared = fadd double %x, 1.0
  %positive = fcmp ogt double %compared, 0.0
; CHECK:      %rounded{{.*}} = sitofp
; CHECK-NEXT:   constant
  %whole = fptosi double %x to i32
  %rounded = sitofp i32 %whole to double
; CHECK:      %result{{.*}} = select
; CHECK-NEXT:   active double@0
  %result = select i1 %positive, double %product, double %rounded
  ret double %result
}

define double @request(double %x, i32 %n) {
  %slope = call double (...) @__enzyme_autodiff(ptr @f, double %x, i32 %n)
  ret double %slope
}

declare double @__enzyme_autodiff(...)
