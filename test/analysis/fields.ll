; Fields of one block stay apart, a variable index gives a period, and a copy merges nothing.
; RUN: %fluxion_opt -passes='print<fluxion-memory>' -disable-output %s 2>&1 | FileCheck %s

; CHECK:      store volatile ptr %data{{.*}}, ptr %header
; CHECK-NEXT:   in node [[HEADER:[0-9]+]] at 0
; CHECK:      store volatile i64 {{.*}}, ptr %size
; CHECK-NEXT:   in node [[HEADER]] at 8
; CHECK:      load double
; CHECK-NEXT:   in node [[DATA:[0-9]+]] at 0
; CHECK-DAG:  node [[HEADER]]: heap written [0 -> node [[DATA]]] shadowed{{$}}
; CHECK-DAG:  node [[DATA]]: period 8 heap written shadowed{{$}}
define double @pick(ptr %x, i64 %n) {
  %header = call ptr @malloc(i64 16)
  %data = call ptr @malloc(i64 32)
  call void @llvm.memcpy.p0.p0.i64(ptr %data, ptr %x, i64 32, i1 false)
  store volatile ptr %data, ptr %header
  %size = getelementptr i8, ptr %header, i64 8
  store volatile i64 %n, ptr %size
  %again = load volatile ptr, ptr %header
  %element = getelementptr double, ptr %again, i64 %n
  %value = load double, ptr %element
  %square = fmul double %value, %value
  ret double %square
}

define void @request(ptr %x, ptr %dx, i64 %n) {
  call void (...) @__enzyme_autodiff(ptr @pick, ptr %x, ptr %dx, i64 %n)
  ret void
}

declare ptr @malloc(i64)
declare void @__enzyme_autodiff(...)
