; A word that holds a pointer at one time and an active float at another makes its node mixed.
; RUN: %fluxion_opt -passes='print<fluxion-memory>' -disable-output %s 2>&1 | FileCheck %s

; CHECK:      store volatile {{.*}}, ptr %word
; CHECK-NEXT:   in node [[WORD:[0-9]+]] at 0
; CHECK:      node [[WORD]]: stack written [0 -> node {{[0-9]+}}] shadowed mixed{{$}}
define double @reuse(ptr %x) {
  %word = alloca i64
  store volatile ptr %x, ptr %word
  %pointer = load volatile ptr, ptr %word
  %value = load double, ptr %pointer
  %square = fmul double %value, %value
  store volatile double %square, ptr %word
  %again = load volatile double, ptr %word
  %result = fmul double %again, 3.0
  ret double %result
}

define void @request(ptr %x, ptr %dx) {
  call void (...) @__enzyme_autodiff(ptr @reuse, ptr %x, ptr %dx)
  ret void
}

declare void @__enzyme_autodiff(...)
