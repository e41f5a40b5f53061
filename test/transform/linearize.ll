; A tangent is a float, whatever type carries the primal's bits.
; RUN: %fluxion_opt -passes=fluxion -S %s | FileCheck %s

define double @through_bits(double %x) {
  %y = call double @llvm.exp.f64(double %x)
  %bits = bitcast double %y to i64
  %flipped = xor i64 %bits, -9223372036854775808
  %z = bitcast i64 %flipped to double
  ret double %z
}

; CHECK-LABEL: define internal {{.*}} @fluxion.sweeps.through_bits(
; CHECK:       [[Y:%.*]] = call double @llvm.exp.f64
; CHECK-NOT:   @llvm.exp
; CHECK:       [[D:%.*]] = fmul {{.*}} double
; CHECK:       fneg {{.*}}double [[D]]
; CHECK:       ret
define double @request(double %x) {
  %d = call double (...) @__enzyme_fwddiff(ptr @through_bits, double %x, double 1.0)
  ret double %d
}

declare double @__enzyme_fwddiff(...)
