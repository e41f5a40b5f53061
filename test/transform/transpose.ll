; A store becomes a load and a clear, and a load becomes an addition, in reverse order.
; RUN: %fluxion_opt -passes=fluxion -S %s | FileCheck %s

define void @triple(ptr %from, ptr %to) {
  %x = load double, ptr %from
  %y = fmul double %x, 3.0
  store double %y, ptr %to
  ret void
}

; CHECK:      define internal {{.*}} @fluxion.sweeps.triple(ptr %0, ptr %1, ptr %2, ptr [[DFROM:%.*]], ptr [[DTO:%.*]])
; CHECK:      [[DY:%.*]] = load double, ptr [[DTO]]
; CHECK-NEXT: store double 0.0{{.*}}, ptr [[DTO]]
; CHECK-NEXT: [[DX:%.*]] = fmul {{.*}} [[DY]], 3.0
; CHECK-NEXT: [[OLD:%.*]] = load double, ptr [[DFROM]]
; CHECK-NEXT: [[SUM:%.*]] = fadd {{.*}} [[OLD]], [[DX]]
; CHECK-NEXT: store double [[SUM]], ptr [[DFROM]]
define void @request(ptr %from, ptr %dfrom, ptr %to, ptr %dto) {
  call void (...) @__enzyme_autodiff(ptr @triple, ptr %from, ptr %dfrom, ptr %to, ptr %dto)
  ret void
}

declare void @__enzyme_autodiff(...)
